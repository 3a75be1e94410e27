import { addDays, daysBetween } from "../../../../src/model/calendar.ts";
import { DAY_MS, durationMs } from "../../../../src/model/duration.ts";
import { type Dates, datesOfData, type EventTimes } from "../../../../src/query/date-ranges.ts";
import type { SelectorQuery } from "../../../../src/query/expr/schema.ts";
import type { Driver, DriversAnswer } from "../../../../src/query/kinds/drivers/result.ts";
import type { DriversQuery, DriversQuestion } from "../../../../src/query/kinds/drivers/schema.ts";
import type { PowerQuestion } from "../../../../src/query/kinds/power/schema.ts";
import { DEFAULT_SESSION_TIMEOUT } from "../../../../src/query/timeframe.ts";

// The questions that lead to drivers, and on from them.

type Periods = Pick<DriversQuery, "observe" | "window">;
type Carried = Dates & Pick<DriversQuery, "filters" | "unit" | "everyone" | "sessionTimeout"> & { timezone: string };

/** Longest first. */
const PERIODS: readonly Periods[] = [
  { observe: "30d", window: "90d" },
  { observe: "7d", window: "28d" },
  { observe: "3d", window: "14d" },
  { observe: "1d", window: "7d" },
  { observe: "1d", window: "3d" },
  { observe: "1h", window: "1d" },
  { observe: "10m", window: "1h" },
];

const daysOf = (duration: string): number => durationMs(duration) / DAY_MS;

/** The longest periods, up to a window of `mostDays`, that at least half of these days leave time for. */
export function periodsFor({ from, to }: Dates, mostDays = 28): Periods {
  const room = Math.min(mostDays, (daysBetween(from, to) + 1) / 2);
  return PERIODS.find(({ window }) => daysOf(window) <= room) ?? PERIODS[PERIODS.length - 1];
}

/** Those who started lately cannot count yet, so the dates begin earlier by as many days as they lose at their end. */
export function datesFor({ from, to }: Dates, window: string, all: Dates): Dates {
  const lost = Math.max(0, Math.ceil(daysOf(window)) - Math.max(0, daysBetween(to, all.to)));
  return { from: [from, [addDays(from, -lost), all.from].sort()[1]].sort()[0], to };
}

/** What drives `goal`, among those whom another question counts. */
export function driversOf(
  source: Carried,
  { mostDays, ...asked }: { start: SelectorQuery; goal: SelectorQuery; leaveOutEarly?: boolean; mostDays?: number },
  data: EventTimes,
): DriversQuestion {
  const { filters, unit, everyone, sessionTimeout, timezone } = source;
  const all = datesOfData(data, timezone);
  const periods = periodsFor(all, mostDays);
  // A funnel's step has more fields than a selector.
  const [start, goal] = [asked.start, asked.goal].map(({ event, filters, first, name }) => ({
    ...{ event, filters, first, name },
  }));
  return {
    ...{ kind: "drivers", ...asked, start, goal, ...periods, ...datesFor(source, periods.window, all) },
    ...{ filters, unit, everyone, sessionTimeout, timezone },
  };
}

/** A change to a product moves only some people. The plan assumes this share of those who could be moved. */
const MOVED_SHARE = 0.25;

/** The test of a change that moves people to the driver's better side, if they then do as well as those who are there. */
export function experimentFor(
  { query, people }: DriversAnswer,
  driver: Driver,
  usualTimeout = DEFAULT_SESSION_TIMEOUT,
): PowerQuestion | undefined {
  const [worse, better] = driver.correlation > 0 ? [driver.without, driver.with] : [driver.with, driver.without];
  const gain = better.reached / better.people - worse.reached / worse.people;
  const effect = Number(((MOVED_SHARE * gain * worse.people) / people).toPrecision(2));
  if (effect <= 0) return undefined;
  const { start, goal, window, filters, unit, everyone, from, to, timezone } = query;
  const sessionTimeout = query.sessionTimeout === usualTimeout ? undefined : query.sessionTimeout;
  return {
    ...{ kind: "power", exposure: { ...start, first: true }, metric: goal, effect, horizon: "sequential" },
    ...{ window, filters, unit, everyone, sessionTimeout, from, to, timezone },
  };
}
