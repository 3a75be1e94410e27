import type * as z from "zod";
import { onlyAlike } from "../model/text.ts";
import { validate } from "../model/validation.ts";
import type { RowCell } from "./csv.ts";
import type { Engine, KnownNames, Plan, Reader, ReadSettings } from "./engine.ts";
import { dimensionKey } from "./expr/dimension.ts";
import { nodesIn, rewrite } from "./expr/walk.ts";
import { unionOfKinds } from "./fields.ts";
import type { Kind, QuestionContext } from "./kind.ts";
import { people } from "./kinds/people/kind.ts";
import { KINDS } from "./kinds/registry.ts";
import type { RollupUse } from "./rollup.ts";
import { Timeframe } from "./timeframe.ts";
import type { Warning } from "./warning.ts";
import { emptySelectors } from "./warnings/empty-selectors.ts";
import { mixedCurrencies } from "./warnings/mixed-currencies.ts";
import { Probe } from "./warnings/probe.ts";
import { unknownNames } from "./warnings/unknown-names.ts";

const ALL_KINDS = { ...KINDS, people };

export const questionSchema = unionOfKinds(
  Object.values(ALL_KINDS).map(({ schema }) => schema),
  "an object",
);

export type Question = z.input<typeof questionSchema>;
export type Answer<Q extends Question = Question> = Parameters<(typeof ALL_KINDS)[Q["kind"]]["rows"]>[0];
type Query = z.output<typeof questionSchema>;

/** The one way from a question to its answer: validate, rewrite, plan, count, present. */
export async function ask(question: unknown, engine: Engine, settings: ReadSettings): Promise<Answer> {
  const started = performance.now();
  const query = validate(questionSchema, question, "question");
  const { rollup, ranAsSql, ...answer } = await engine.read(async (reader) => {
    const answer = await answerOf(await withStoredSpellings(query, reader), reader, settings.timezone);
    return { ...answer, ranAsSql: reader.ranAsSql };
  }, settings);
  const elapsedMs = Math.round((performance.now() - started) * 10) / 10;
  const stats = { elapsedMs, engine: engine.name, ...(rollup && { rollup }), ...(ranAsSql && { ranAsSql }) };
  return { ...answer, stats } as Answer;
}

/** An answer as a flat table, header first. */
export function rowsOf(answer: Answer): RowCell[][] {
  return kindOf(answer.query).rows(answer);
}

export function kindOf({ kind }: { kind: string }): Omit<Kind<z.ZodType<object>, Plan, object>, "people"> {
  return ALL_KINDS[kind as Query["kind"]];
}

/** A question's `unit_price` finds a table's column `Unit Price`, as long as no property has exactly that name. */
async function withStoredSpellings(query: Query, known: KnownNames): Promise<Query> {
  const spellings = new Map<string, string | undefined>();
  for (const named of nodesIn(questionSchema, query).dimension) {
    if (await known.hasProperty(named)) continue;
    spellings.set(dimensionKey(named), onlyAlike(named.property, await known.columnNames(named.scope)));
  }
  return rewrite(questionSchema, query, {
    dimension: (named) => ({ ...named, property: spellings.get(dimensionKey(named)) ?? named.property }),
  });
}

async function answerOf(query: Query, reader: Reader, timezone: string): Promise<{ rollup?: RollupUse }> {
  const kind = kindOf(query);
  const defaults = { timezone, clockMs: Date.now(), span: reader.span };
  const { selector: selectors, dimension: dimensions } = nodesIn(questionSchema, query);
  const events = selectors.flatMap(({ event = [] }) => event);
  const warnings: Warning[] = [];
  let rollup: RollupUse | undefined;

  const context: QuestionContext<Plan> = {
    warnings,
    timeframe: (given) => new Timeframe(given, defaults),
    async count(plan) {
      const counts = await reader.count(plan);
      const [uses, probe] = [kind.selectors(query), new Probe(plan, reader)];
      const suspects = uses.filter((use) => use.looksEmpty(counts.all));
      rollup = counts.rollup;
      warnings.push(
        ...(await unknownNames(events, dimensions, reader)),
        ...(await emptySelectors(uses, suspects, query.filters, probe)),
        ...(await mixedCurrencies(uses, query.filters, probe, rollup !== undefined)),
      );
      return counts;
    },
    async people(plan, behind) {
      const listed = await reader.people(plan);
      const shown = (plan.page.properties ?? []).map((property) => ({ property, scope: "person" as const }));
      const uses = behind.filters.length === 0 ? [] : kindOf(behind).selectors(behind);
      const empty = await emptySelectors(uses, uses, behind.filters, new Probe(plan.of, reader));
      // A list has no counts to go by and adds nothing up. Nor is it the question whose filter could move.
      warnings.push(
        ...(await unknownNames(events, [...dimensions, ...shown], reader)),
        ...empty.map(({ code, message }) => ({ code, message })),
      );
      return listed;
    },
  };
  const { warnings: own = [], ...result } = await kind.answer(query, context);
  const answer = { ...result, warnings: [...warnings, ...own], ...(reader.asOf && { asOf: reader.asOf }) };
  return { ...answer, rollup };
}
