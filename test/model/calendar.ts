// Calendars by reading the wall clock every quarter of an hour, on which every modern offset and change falls.
// A span is { start, end } in milliseconds, without its end.

const QUARTER_MS = 15 * 60_000;
const DAY_MS = 24 * 3_600_000;
const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS, w: 7 * DAY_MS };

function remembered(compute) {
  const known = new Map();
  return (...args) => {
    const key = args.join(" ");
    if (!known.has(key)) known.set(key, compute(...args));
    return known.get(key);
  };
}

const offsetFormat = remembered((timeZone) => new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }));

const offsetAt = remembered((time, zone) => offsetFormat(zone).format(time).split("GMT")[1] || "+00:00");

export const offsetMsAt = (time, zone) => -Date.parse(`1970-01-01T00:00:00${offsetAt(time, zone)}`);

const wallClock = (time, zone) => new Date(time + offsetMsAt(time, zone)).toISOString().slice(0, 19);

export const hourAt = (time, zone) => Number(wallClock(time, zone).slice(11, 13));

export const weekdayAt = (time, zone) => new Date(dateAt(time, zone)).getUTCDay() || 7;

export const dateAt = (time, zone) => wallClock(time, zone).slice(0, 10);

export const addDays = (date, days) => new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);

export const startOfDay = remembered((date, zone) => {
  let time = Date.parse(date) - DAY_MS;
  while (dateAt(time, zone) < date) time += QUARTER_MS;
  return time;
});

export const durationMs = (text) => Number(text.slice(0, -1)) * UNIT_MS[text.at(-1)];

export const contains = (span, time) => span.start <= time && time < span.end;

export const during = (events, span) => events.filter((event) => contains(span, event.time));

export const overlap = (a, b) => ({ start: Math.max(a.start, b.start), end: Math.min(a.end, b.end) });

const OPENS_PERIOD = {
  day: () => true,
  week: (date, weekStart) => new Date(date).getUTCDay() === { sunday: 0, monday: 1, saturday: 6 }[weekStart],
  month: (date) => date.endsWith("-01"),
  quarter: (date) => /-(01|04|07|10)-01$/.test(date),
  year: (date) => date.endsWith("-01-01"),
};

const periodAround = remembered((date, unit, zone, weekStart) => {
  let first = date;
  while (!OPENS_PERIOD[unit](first, weekStart)) first = addDays(first, -1);
  let next = addDays(date, 1);
  while (!OPENS_PERIOD[unit](next, weekStart)) next = addDays(next, 1);
  return { label: first, start: startOfDay(first, zone), end: startOfDay(next, zone) };
});

const hourFrom = remembered((start, zone) => {
  let end = start + QUARTER_MS;
  while (!wallClock(end, zone).endsWith(":00:00") && offsetAt(end, zone) === offsetAt(start, zone)) end += QUARTER_MS;
  return { label: wallClock(start, zone) + offsetAt(start, zone), start, end };
});

/** The bucket at `time`, which is the start of a day or of a bucket. */
export function bucketAt(time, unit, { zone, weekStart }) {
  return unit === "hour" ? hourFrom(time, zone) : periodAround(dateAt(time, zone), unit, zone, weekStart);
}

export function bucketsOf({ range, ...calendar }, unit) {
  const buckets = [];
  for (let time = range.start; time < range.end; time = buckets.at(-1).end)
    buckets.push(bucketAt(time, unit, calendar));
  return buckets;
}

/** The buckets' labels, and those that the range or `now` cuts short. */
export function labelsOf(buckets, { range, now }) {
  const isPartial = ({ start, end }) => start < range.start || end > range.end || end > now;
  return { buckets: buckets.map(({ label }) => label), partial: buckets.filter(isPartial).map(({ label }) => label) };
}

/** From the start of one date to the end of another. A side with no date is open. */
export const daysOf = ({ from, to }, zone) => ({
  start: from ? startOfDay(from, zone) : -Infinity,
  end: to ? startOfDay(addDays(to, 1), zone) : Infinity,
});

export function lastDays(last, now, zone) {
  const to = dateAt(now - 1, zone);
  return { from: addDays(to, 1 - durationMs(last) / DAY_MS), to };
}

/** A question's calendar, range and `now`, with the defaults filled in. */
export function frameOf(question, events, project, clock) {
  const { timezone: zone = project.timezone, weekStart = project.weekStart } = question;
  const times = events.length > 0 ? events.map((event) => event.time) : [clock];
  const firstDay = dateAt(Math.min(...times), zone);
  const lastDay = dateAt(Math.max(...times), zone);
  const now = question.now ? Date.parse(question.now) : Math.min(clock, startOfDay(addDays(lastDay, 1), zone));
  const given = question.last ? lastDays(question.last, now, zone) : question;
  const from = given.from ?? [firstDay, given.to ?? firstDay].sort()[0];
  const to = given.to ?? [from, lastDay].sort()[1];
  const { sessionTimeout = project.sessionTimeout } = question;
  return { zone, weekStart, sessionTimeout, range: daysOf({ from, to }, zone), now };
}
