import { counted } from "../../model/text.ts";
import type { Did, Selector } from "../expr/plan.ts";
import type { Filter } from "../expr/schema.ts";
import { canShareAName, firstsOf } from "../expr/selectors.ts";
import type { SelectorUse } from "../kind.ts";
import type { Warning } from "../warning.ts";
import { measured, type Probe } from "./probe.ts";

/** From this share on, the people who still have time are worth a warning. */
const MANY_OPEN = 0.1;

/** Choosing people by what they did can decide the answer beforehand, or judge them too early. */
export async function didPeriods(
  uses: readonly SelectorUse[],
  probe: Probe,
  labelOf: (filter: Filter) => string,
): Promise<Warning[]> {
  const { planner } = probe;
  if (planner.dids.size === 0) return [];
  const { singular, plural } = planner.nouns;
  const dids = new Map(Array.from(planner.dids, ([filter, did]) => [labelOf(filter), did]));
  const outcomes = uses.flatMap(({ selector, isOutcome }) => (isOutcome ? planner.selector(selector) : []));
  const seesOutcome = ({ selector, period }: Did): boolean =>
    outcomes.some((outcome) =>
      "after" in period ? canShareAName(outcome, selector) : period.end > planner.timeframe.range.start,
    );

  const warnings: Warning[] = [];
  for (const [label, did] of dids) {
    if (seesOutcome(did)) {
      const message = `The filter "${label}" also sees what ${plural} did after they entered, so it may pick them by the result itself. To compare fairly, look at an earlier period, or at a short time after a first event.`;
      warnings.push({ code: "did_sees_outcome", message });
    }
    if (!("after" in did.period)) continue;
    const { open, total } = await openWindows(did.period.after, did.period.withinMs, probe);
    if (open === 0 || open < MANY_OPEN * total) continue;
    const message = `The filter "${label}" is not settled yet for ${open.toLocaleString("en-US")} of the ${counted(total, singular, plural)} whose time began on these dates. They count by what they have done so far.`;
    warnings.push({ code: "within_open", message });
  }
  return warnings;
}

/** The people whose first such event lies in the range, and those of them who still have time. */
async function openWindows(after: Selector, withinMs: number, probe: Probe): Promise<{ open: number; total: number }> {
  const { range, nowMs } = probe.planner.timeframe;
  const opensAt = Math.max(range.start, nowMs - withinMs);
  if (opensAt >= range.end) return { open: 0, total: 0 };
  const edges = [...new Set([range.start, opensAt, range.end])];
  const plan = probe.plan([measured(firstsOf(after), "people")]);
  const [{ values, total }] = (await probe.reader.count({ ...plan, edges })).all;
  return { open: values.at(-1) ?? 0, total: total ?? 0 };
}
