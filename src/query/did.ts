import { ALL_TIME, addDays, type Range } from "../model/calendar.ts";
import { durationMs } from "../model/duration.ts";
import { FootfallError } from "../model/errors.ts";
import { filterLabel } from "./expr/labels.ts";
import type { Did, Expression, Selector } from "./expr/plan.ts";
import type { DidFilter, Dimension, SelectorQuery } from "./expr/schema.ts";
import type { Timeframe } from "./timeframe.ts";

interface DidPlanner {
  readonly timeframe: Timeframe;
  looksBackTo(time: number): void;
  selector(query: SelectorQuery): Selector;
  expression(dimension: Dimension, on: readonly Selector[]): Expression;
}

export function planDid(filter: DidFilter, planner: DidPlanner, isInDefinition: boolean): Did {
  const { measure = "count", property, atMost = Infinity } = filter;
  const { atLeast = filter.atMost === undefined ? 1 : -Infinity } = filter;
  const selector = planner.selector(filter.did);
  const measures = {
    count: (): Did["measure"] => ({ type: "count" }),
    days: (): Did["measure"] => ({ type: "days", zone: planner.timeframe.zone() }),
    sum: (): Did["measure"] => ({ type: "sum", amount: planner.expression(property as Dimension, [selector]) }),
  };
  // So that 33.33 + 33.33 + 33.34 reaches 100, in whatever order it is added.
  const slack = (bound: number): number => (property ? Math.abs(bound) * 1e-12 || 1e-9 : 0);
  return {
    ...{ type: "did", selector, measure: measures[measure]() },
    ...{ least: atLeast - slack(atLeast), most: atMost + slack(atMost) },
    period: periodOf(filter, planner, isInDefinition),
  };
}

/** Whoever has any of these events, at any time. */
export function didEver(selector: Selector): Did {
  return { type: "did", selector, measure: { type: "count" }, least: 1, most: Infinity, period: ALL_TIME };
}

function periodOf(filter: DidFilter, planner: DidPlanner, isInDefinition: boolean): Did["period"] {
  const [{ last, ever, after, within }, { timeframe }] = [filter, planner];
  if (after || ever) planner.looksBackTo(ALL_TIME.start);
  if (after) return { after: planner.selector(after), withinMs: durationMs(within as string) };
  if (ever) return ALL_TIME;
  const { from, to } = last ? timeframe.lastDays(last) : filter;
  if (from || to || !isInDefinition) {
    const [range, { span }] = [from || to ? daysOf(timeframe, from, to) : timeframe.range, timeframe];
    planner.looksBackTo(range.start);
    // Engines then count the events without reading their times.
    return span && range.start <= span[0] && range.end > span[1] ? ALL_TIME : range;
  }
  const message = `A did in a definition must name its period: give "${filterLabel(filter)}" ever, last, from and to, or after and within.`;
  throw new FootfallError("invalid_field", message);
}

function daysOf({ calendar }: Timeframe, from: string | undefined, to: string | undefined): Range {
  return {
    start: from ? calendar.startOf(from) : ALL_TIME.start,
    end: to ? calendar.startOf(addDays(to, 1)) : ALL_TIME.end,
  };
}
