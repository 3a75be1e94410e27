import { counted, quoted } from "../../../model/text.ts";
import type { Nouns } from "../../definitions/units.ts";
import { ACTIVE } from "../../expr/schema.ts";
import type { Warning } from "../../warning.ts";
import type { DriversCounts, DriversPlan } from "./plan.ts";
import type { Driver } from "./result.ts";
import type { DriversQuery } from "./schema.ts";

/** Why nothing was counted. */
export function whyEmpty({ window }: DriversQuery, { people, pending, early }: DriversCounts, nouns: Nouns): Warning[] {
  const some = (count: number): string => counted(count, nouns.singular, nouns.plural);
  if (people > 0) return [];
  if (early > 0) {
    const message = `leaveOutEarly leaves nothing to compare: ${some(early)} had the goal early, and there are no others. A start event that is also a goal event counts as early.`;
    return [{ code: "all_early", message }];
  }
  const message = `There is nothing to compare yet: the window of ${window} is still open for ${some(pending)}. Choose earlier dates, or a shorter window.`;
  return pending > 0 ? [{ code: "window_open", message }] : [];
}

/** Those who paid once pay again, which is true and says little. */
export function goalAsDriver(query: DriversQuery, { goal, name }: DriversPlan, drivers: readonly Driver[]): Warning[] {
  // Where the goal is any activity, every name is among its own.
  if (query.leaveOutEarly || [query.goal.event].flat().includes(ACTIVE)) return [];
  const names = new Set(goal.events?.map((stored) => name.shown.get(stored)));
  const [own] = drivers.flatMap((one) => (one.significant && "event" in one && names.has(one.event) ? one.event : []));
  if (own === undefined) return [];
  const message = `The driver ${quoted(own)} is the goal's own event, done early, and other drivers may be its effects. To see what comes before the first one, set leaveOutEarly.`;
  return [{ code: "goal_is_driver", message }];
}
