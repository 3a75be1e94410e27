// Short ways to write questions and whole answers.
import { personIdOf } from "../model/identity.ts";
import { instant } from "../support/calls.ts";

/** Late enough that nothing in a story is pending or incomplete. */
export const LONG_AFTER = "2025-01-01T00:00:00Z";

export const where = (property, op, value) => ({ filters: [{ property, op, value }] });
export const ofPerson = (property) => ({ property, scope: "person" });

export const trend = (metrics, options) => ({ kind: "trend", metrics, ...options });
export const series = (values, total) => ({ values, total });
const figures = (...metrics) => ({ metrics, formulas: [] });
export const chart = (buckets, ...metrics) => ({ buckets, partial: [], ...figures(...metrics) });
export const january = (...days) => days.map((day) => `2024-01-${String(day).padStart(2, "0")}`);

/** The figures of a trend with one bucket. */
export const totals = (...numbers) => figures(...numbers.map((total) => series([total], total)));

/** A trend whose range is the stories' first day. */
export const firstDay = (...numbers) => ({ ...chart(january(1)), ...totals(...numbers) });

/** A check of several metrics on the first day, from pairs of [metric, total]. */
export const measures = (...pairs) => [
  trend(pairs.map(([metric]) => metric)),
  firstDay(...pairs.map(([, total]) => total)),
];

export const group = (key, fields) => ({ key, ...fields });
export const other = (fields) => ({ other: true, key: null, ...fields });

/** `ids` are written as "user:ann" or "anonymous:phone", user ids in order. */
export function person(ids, properties = {}) {
  const userIds = ids.filter((id) => id.startsWith("user:")).map((id) => id.slice("user:".length));
  const anonymous = userIds.length === 0 && { anonymousId: ids[0].slice("anonymous:".length) };
  return { personId: personIdOf(ids), userIds, ...anonymous, properties };
}

export function listOf(...people) {
  return { total: people.length, people: people.toSorted((a, b) => (a.personId < b.personId ? -1 : 1)) };
}

export const users = (...userIds) => listOf(...userIds.map((id) => person([`user:${id}`])));

/** A funnel's list, from each user's times at its steps. */
export function attempts(timesByUser) {
  const listed = ([id, times]) => ({ ...person([`user:${id}`]), attempt: times.map((time) => instant(time)) });
  return listOf(...Object.entries(timesByUser).map(listed));
}

/** A check of who has any event at all. */
export const everyone = (...people) => [{ kind: "people", of: trend([{}]) }, listOf(...people)];
