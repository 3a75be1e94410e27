import { sum } from "../arithmetic.ts";
import { addDays, bucketsOf, dateAt, daysOf, during } from "../calendar.ts";
import { select } from "../filters.ts";
import { measured } from "./trend.ts";

const STATUSES = ["new", "returning", "resurrected", "dormant"];
const LOSSES = ["dormant", "churned", "contraction"];

/** Whose amounts each is made of, and what it takes of their amounts then and now. */
const AMOUNTS = {
  new: ["new", (_, now) => now],
  resurrected: ["resurrected", (_, now) => now],
  churned: ["dormant", (then) => then],
  retained: ["returning", Math.min],
  expansion: ["returning", (then, now) => Math.max(0, now - then)],
  contraction: ["returning", (then, now) => Math.max(0, then - now)],
};

function statusOf(events, before, bucket) {
  const [wasActive, isActive] = [before, bucket].map((span) => during(events, span).length > 0);
  if (!isActive) return wasActive ? "dormant" : undefined;
  if (wasActive) return "returning";
  return events.some(({ time }) => time < bucket.start) ? "resurrected" : "new";
}

export function lifecycle(question, world, frame) {
  const { activity = "$active", interval = "week", value } = question;
  const buckets = bucketsOf(frame, interval);
  const dayBefore = addDays(dateAt(buckets[0].start, frame.zone), -1);
  const first = bucketsOf({ ...frame, range: daysOf({ from: dayBefore, to: dayBefore }, frame.zone) }, interval).at(-1);
  const timelines = world.people.map((person) => ({ person, events: select(person.events, activity, question) }));
  const periods = buckets.map((bucket, i) => {
    const before = buckets[i - 1] ?? first;
    const people = timelines.map(({ person, events }) => ({
      person,
      status: statusOf(events, before, bucket),
      amounts: value && [before, bucket].map((span) => measured(during(events, span), value)),
    }));
    return {
      ...bucket,
      isPartial: bucket.end > frame.now,
      having: (status) => people.filter((one) => one.status === status),
    };
  });
  const lists = (names, figureOf) =>
    Object.fromEntries(
      names.map((name) => [
        name,
        periods.map((period) => (period.isPartial && LOSSES.includes(name) ? null : figureOf(name, period))),
      ]),
    );
  const amountOf = (name, period) =>
    sum(period.having(AMOUNTS[name][0]).map(({ amounts }) => AMOUNTS[name][1](...amounts)));

  return {
    axes: {
      buckets: periods.map(({ label }) => label),
      partial: periods.filter(({ isPartial }) => isPartial).map(({ label }) => label),
    },
    figures: () => ({
      ...lists(STATUSES, (status, period) => period.having(status).length),
      ...(value && { amounts: lists(Object.keys(AMOUNTS), amountOf) }),
    }),
    behind: ({ bucket, status }) =>
      periods
        .filter(({ label }) => bucket === undefined || label === bucket)
        .flatMap((period) => (status ? [status] : STATUSES.slice(0, 3)).flatMap(period.having)),
  };
}
