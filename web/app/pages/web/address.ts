import * as z from "zod";
import { terseJson } from "../../../../src/query/dashboard-paths.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import { reportSchema } from "../../../../src/query/report.ts";
import { dateSchema } from "../../../../src/query/timeframe.ts";
import { useHref } from "../../lib/location.ts";
import { FACETS, type Facet, type WebView } from "./questions.ts";

/** Each takes two metrics, beside the one of all visitors. */
export const MOST_GOALS = Math.floor((QUESTION_LIMITS.metrics - 1) / 2);

const facetSchema = z.enum(Object.keys(FACETS) as Facet[]);
const eventSchema = z.string().min(1);

export const stateSchema = z.strictObject({
  range: reportSchema.shape.display.unwrap().shape.range,
  from: dateSchema.optional(),
  to: dateSchema.optional(),
  filters: z.partialRecord(facetSchema, z.string().nullable()).optional(),
  goal: eventSchema.optional(),
  goals: z.array(eventSchema).max(MOST_GOALS).optional(),
  chart: z.enum(["visitors", "visits", "views", "bounces", "duration"]).optional(),
  /** The open tabs. A card with none here shows its first. */
  tabs: z.array(facetSchema).optional(),
});

/** All that the Web page keeps in its address. */
export type WebState = z.output<typeof stateSchema>;

/** What the page gives each of its parts. */
export interface PartProps {
  readonly view: WebView;
  readonly state: WebState;
  /** Set while the dates include today. */
  readonly everyMs?: number;
}

/** Makes the address of the page after a change. */
export function useHrefAfter(state: WebState): (change: WebState) => string {
  const href = useHref();
  return (change) => href("web", { q: terseJson({ ...state, ...change }) });
}
