import type { Authorship } from "./authorship.ts";
import type { Calendar } from "./calendar.ts";

export const ANNOTATION_LIMITS = { textLength: 500, annotations: 20_000 } as const;

/** A note that marks a time on the charts. */
export interface Annotation extends Authorship {
  readonly id: string;
  readonly text: string;
  /** A date, such as `2026-03-01`, or an ISO instant in UTC. */
  readonly at: string;
}

export function isDate(at: string): boolean {
  return at.length === "YYYY-MM-DD".length;
}

/** A date is that same date in every zone, and counts from its start. */
export function timeOf({ at }: Pick<Annotation, "at">, calendar: Calendar): number {
  return isDate(at) ? calendar.startOf(at) : Date.parse(at);
}
