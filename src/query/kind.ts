import type * as z from "zod";
import { quoted } from "../model/text.ts";
import { refuseField } from "../model/validation.ts";
import type { RowCell } from "./csv.ts";
import type { PeoplePlan } from "./engine.ts";
import type { CountsOf, FocusOf, GroupKey, Plan, Selector } from "./expr/plan.ts";
import type { Dimension, Filter, SelectorQuery } from "./expr/schema.ts";
import type { Grouped } from "./groups.ts";
import type { Listed, PeopleResult } from "./people.ts";
import type { Frame, Planner } from "./planner.ts";
import type { RollupUse } from "./rollup.ts";
import type { TimeframeFields } from "./timeframe.ts";
import type { Warning } from "./warning.ts";

/** One kind of question. A question that has passed the schema is a query. */
export interface Kind<Schema extends z.ZodType, P extends Plan, Result, FocusFields extends z.ZodRawShape = never> {
  readonly schema: Schema;
  /** Plans, counts and presents. Its `warnings` come after those that any kind gets. */
  answer(
    query: z.output<Schema>,
    context: QuestionContext<P>,
  ): Promise<Result & { query: z.output<Schema> & TimeframeFields; warnings?: readonly Warning[] }>;
  /** Refuses what passes the schema and yet has no answer, whatever the data. `path` is where the query stands. */
  check?(query: z.output<Schema>, path: string): void;
  /** Every selector that the common filters are added to. */
  selectors(query: z.output<Schema>): SelectorUse<CountsOf<P>>[];
  /** The answer as a flat table, header first. */
  rows(answer: Answered<z.output<Schema>, Result>): RowCell[][];
  /** How to list the people behind one of its numbers; `null` if it has none. */
  readonly people: [FocusFields] extends [never] ? null : PeopleListing<z.output<Schema>, P, FocusFields>;
}

/** What a kind works with while it answers. */
export interface QuestionContext<P extends Plan> {
  planner(frame: Frame): Planner;
  /** `asked` is the query for the warnings to go by, where filters and a unit from inside it have been moved to its top. */
  count(plan: P, asked?: { filters: Filter[]; unit?: Dimension }): Promise<Grouped<CountsOf<P>>>;
  /** For a plan that would only repeat the warnings of one that was counted. */
  countAgain(plan: P): Promise<Grouped<CountsOf<P>>>;
  /** The most used properties with few values, of these selectors' events and of people. None is personal. */
  fewValuedProperties(selectors: readonly Selector[], except: readonly string[]): Promise<Dimension[]>;
  /** `behind` is the query whose people they are, if there is one. */
  people(plan: PeoplePlan, behind?: { kind: string; filters: Filter[] }): Promise<PeopleResult<Listed>>;
  /** What counting has found so far, such as misspelt names. */
  readonly warnings: readonly Warning[];
}

export type Answered<Query, Result> = Result & {
  /** The question with every default filled in. Asking it again gives the same answer for the same facts. */
  readonly query: Query & TimeframeFields;
  /** With a lake: the answer has everything that was stored before this ISO instant. */
  readonly asOf?: string;
  /** The project's `leaveOut` in words, if it was in force. */
  readonly leftOut?: readonly string[];
  readonly warnings: readonly Warning[];
  readonly stats: {
    readonly elapsedMs: number;
    readonly engine: string;
    readonly rollup?: RollupUse;
    readonly ranAsSql?: true;
  };
};

/** One of a question's selectors, and what the question reads from its events. The warnings go by this. */
export interface SelectorUse<Counts = unknown> {
  /** Where it stands in the question, as in an error: `steps[1]`, `conversion`. */
  readonly path: string;
  /** The question's own object, without the common filters. */
  readonly selector: SelectorQuery;
  /** Set if it is what the question measures about people who have entered, such as a funnel's later step. */
  readonly isOutcome?: boolean;
  /** The dimensions without which an event counts for nothing. */
  readonly keys?: readonly Dimension[];
  /** The dimension whose numbers are added up. */
  readonly amount?: Dimension;
  /** Set if the amount is money whatever its name, and is compared with the other such amounts. */
  readonly isMoney?: boolean;
  /** The breakdown, if it groups the amount by the properties of the amount's own event. */
  readonly splitBy?: readonly Dimension[];
  /** Whether it may have added nothing to the counts. Only then are its events looked into. */
  looksEmpty(counts: Counts): boolean;
}

export interface PeopleListing<Query, P extends Plan, Fields extends z.ZodRawShape> {
  /** The fields of a `people` question that pick one number. */
  readonly fields: Fields;
  /** Set if the groups decide who is counted, so that they are needed even to list everyone. */
  readonly needsGroups?: boolean;
  /** The defaults that depend on the query's other fields. */
  defaults?(query: Query, planner: Planner): object;
  /** It gives a `group` if its own fields name one. */
  plan(
    query: Query,
    fields: z.output<z.ZodObject<Fields>> & { readonly group?: unknown },
    planner: Planner,
  ): { plan: P; focus: FocusOf<P>; group?: GroupKey | null };
}

/** The place of a bucket or a cohort that a `people` question names in `field`; `null` if it names none. */
export function indexOfLabel(labels: readonly string[], label: string | undefined, field: string): number | null {
  if (label === undefined) return null;
  if (labels.length === 0) refuseField(field, "the question has no interval.");
  if (!labels.includes(label))
    refuseField(field, `none starts at ${quoted(label)}. They run from ${labels[0]} to ${labels.at(-1)}.`);
  return labels.indexOf(label);
}
