import { counted } from "../../../model/text.ts";
import { selectorLabel } from "../../expr/labels.ts";
import type { Candidate, Driver } from "./result.ts";
import type { DriversQuery } from "./schema.ts";

export const NO_PROOF = "This shows what goes together. It is no proof of cause: an experiment can test that.";

const UNITS = { ms: "millisecond", s: "second", m: "minute", h: "hour", d: "day", w: "week" };

/** For a row of a table: `invite 2 or more times`, `plan = pro`. */
export function driverLabel(driver: Candidate): string {
  if (!("event" in driver)) return `${driver.property} = ${driver.value}`;
  return driver.atLeast === 1 ? driver.event : `${driver.event} ${driver.atLeast} or more times`;
}

/**
 * "People who did invite 2 or more times in their first 7 days were 2.5 times as likely to do pay later."
 * `plural` is what is counted, such as `companies`.
 */
export function driverSentence(
  { observe, goal }: Pick<DriversQuery, "observe" | "goal">,
  driver: Driver,
  plural = "people",
): string {
  const who =
    "event" in driver
      ? `${plural === "people" ? "who" : "that"} did ${driverLabel(driver)} in their first ${spanLabel(observe)}`
      : `with ${driverLabel(driver)} at the start`;
  return `${plural[0].toUpperCase()}${plural.slice(1)} ${who} ${comparison(driver.lift, selectorLabel(goal))}.`;
}

function comparison(lift: number | null, goal: string): string {
  if (lift === null) return `were the only ones to do ${goal} later`;
  if (lift === 0) return `never did ${goal} later`;
  const percent = Math.round(100 * Math.abs(lift - 1));
  const odds =
    lift >= 1.5
      ? `${lift.toLocaleString("en-US", { maximumFractionDigits: lift < 10 ? 1 : 0 })} times as`
      : percent === 0
        ? "about as"
        : `${Math.min(percent, 99)}% ${lift > 1 ? "more" : "less"}`;
  return `were ${odds} likely to do ${goal} later`;
}

/** `7 days`, or just `day`. */
function spanLabel(duration: string): string {
  const amount = Number.parseFloat(duration);
  const unit = UNITS[duration.replace(/[\d.]/g, "") as keyof typeof UNITS];
  return amount === 1 ? unit : counted(amount, unit);
}
