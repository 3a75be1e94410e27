import type { Frame } from "./planner.ts";

/** For a question about the question in its `of`. Its own fields come before those of that one. */
export function frameAround({ of, ...own }: Frame & { readonly of: Frame }): Frame {
  const { timezone = of.timezone, now = of.now, weekStart = of.weekStart, everyone = of.everyone } = own;
  const { from = of.from, to = of.to, sessionTimeout = of.sessionTimeout, unit = of.unit } = own;
  const dates = own.last ? own : own.from || own.to ? { from, to, last: undefined } : of;
  return { from: dates.from, to: dates.to, last: dates.last, timezone, now, weekStart, sessionTimeout, unit, everyone };
}
