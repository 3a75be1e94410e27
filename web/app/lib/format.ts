import { DURATION } from "../../../src/model/duration.ts";
import { formatNumber } from "../../../src/model/number-format.ts";
import { type Nouns, PEOPLE_NOUNS } from "../../../src/query/definitions/units.ts";

export * from "../../../src/model/number-format.ts";

export function shareOf(part: number, total: number): number | null {
  return total === 0 ? null : part / total;
}

export const DURATION_NAMES = { ms: "milliseconds", s: "seconds", m: "minutes", h: "hours", d: "days", w: "weeks" };

/** `7d` is "7 days". */
export function durationLabel(duration: string): string {
  const [, amount, unit] = DURATION.exec(duration) as RegExpExecArray;
  const name = DURATION_NAMES[unit as keyof typeof DURATION_NAMES];
  return `${amount} ${amount === "1" ? name.slice(0, -1) : name}`;
}

/** "1 person", "2 people", or with a unit's nouns "2 companies". */
export function formatPeople(count: number, { singular, plural }: Nouns = PEOPLE_NOUNS): string {
  return `${formatNumber(count)} ${count === 1 ? singular : plural}`;
}

/** The parts that are not empty, in one line. */
export function joinWithDots(...parts: (string | undefined | false)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
