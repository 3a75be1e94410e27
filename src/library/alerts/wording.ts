import type { Interval } from "../../stats/baseline.ts";
import type { Judgement } from "./judge.ts";
import type { Measure, ValueFormat } from "./measures.ts";
import type { BuiltInType, Condition, QuestionRule } from "./schema.ts";

// The dashboard imports this file.

export const BUILT_IN: Record<BuiltInType, { readonly name: string; readonly description: string }> = {
  silence: {
    name: "Events stop arriving",
    description: "An event or a source is silent for longer than it usually is.",
  },
  rejects: { name: "Rejects rise", description: "Far more live calls than usual cannot be read." },
  upkeep: { name: "Upkeep fails", description: "A backup, compaction or other timed work keeps failing." },
  experiments: { name: "Experiments", description: "An experiment reaches its verdict, or its ratio alarm." },
};

export function valueText(value: number | null, { format, currency = "USD", unit = "ms" }: ValueFormat): string {
  if (value === null) return "no value";
  if (format === "currency") return value.toLocaleString("en-US", { style: "currency", currency });
  const [style, shown] = format === "percent" ? (["percent", 100 * value] as const) : (["decimal", value] as const);
  const digits = Math.abs(shown) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString("en-US", { style, ...digits }) + (format === "duration" ? ` ${unit}` : "");
}

/** Such as `on Tue 3 Mar`, from a bucket's label. */
export function periodText(label: string, interval: Interval): string {
  const fields = { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" } as const;
  const day = new Date(label.slice(0, 10)).toLocaleDateString("en-GB", fields).replace(",", "");
  return {
    hour: `in the hour from ${label.slice(11, 16)} on ${day}`,
    day: `on ${day}`,
    week: `in the week from ${day}`,
  }[interval];
}

function earlierText({ against }: Extract<Condition, { type: "change" }>, interval: Interval): string {
  return against === "previous" ? `the ${interval} before` : "a week before";
}

export function ruleText({ condition, interval }: QuestionRule, { label, format }: Measure): string {
  const subject = `${label}, by ${interval},`;
  if (condition.type === "threshold") {
    const sides = (["below", "above"] as const).flatMap((side) => {
      const limit = condition[side];
      return limit === undefined ? [] : `${side} ${valueText(limit, format)}`;
    });
    return `${subject} is ${sides.join(" or ")}`;
  }
  if (condition.type === "unusual")
    return `${subject} is ${{ down: "unusually low", up: "unusually high", either: "unusual" }[condition.direction]}`;
  const moves = { down: "falls", up: "rises", either: "changes" }[condition.direction];
  return `${subject} ${moves} by more than ${condition.percent}% from ${earlierText(condition, interval)}`;
}

/** What a period's value was, and how that compares. */
export function judgementText(
  { label: period, value, expected, low, high, verdict }: Judgement & { readonly label: string },
  { condition, interval }: QuestionRule,
  { label, format, scale }: Measure,
): string {
  const text = (number: number | null): string => valueText(number, format);
  const fact = `${label} was ${text(value)} ${periodText(period, interval)}`;
  if (condition.type === "threshold") {
    if (verdict === "normal") return `${fact}.`;
    return `${fact}, which is ${verdict === "low" ? `below ${text(low)}` : `above ${text(high)}`}.`;
  }
  const [now, then] = [value as number, expected as number];
  if (condition.type === "unusual") {
    const usual = text(scale === "count" ? Math.round(then) : then);
    return `${fact}. About ${usual} is usual${{ hour: " at that time", day: " on that weekday", week: "" }[interval]}.`;
  }
  const change = valueText(Math.abs((now - then) / then), { format: "percent" });
  return `${fact}, ${now < then ? "down" : "up"} ${change} from ${text(then)} ${earlierText(condition, interval)}.`;
}
