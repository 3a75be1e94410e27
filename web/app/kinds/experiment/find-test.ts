// Works out from an event's latest rows which test it belongs to, so that the first answer is about one test's arms.
import { EXPOSURE } from "../../../../src/model/facts.ts";
import { type Filter, isPropertyFilter, type PropertyFilter } from "../../../../src/query/expr/schema.ts";
import { questionsAbout } from "../../../../src/query/kinds/experiment/definition.ts";
import type { ExperimentQuery } from "../../../../src/query/kinds/experiment/schema.ts";
import type { TrendAnswer } from "../../../../src/query/kinds/trend/present.ts";
import type { Call } from "../../api/hooks.ts";
import { readNames } from "../../api/vocabulary.ts";

type Exposure = ExperimentQuery["exposure"];
type Plan = Pick<ExperimentQuery, "control" | "weights" | "weightPeriods">;

/** The fields of a question that belong to one test. */
export type Test = Plan & Pick<ExperimentQuery, "exposure" | "variant">;

export const NO_PLAN: Plan = { control: undefined, weights: undefined, weightPeriods: undefined };

// What tools call the properties that name an arm and its test, the surest first.
const ARM_NAMES = [
  /^variant$/i,
  /varia(nt|tion).?name/i,
  /varia(nt|tion)|flag_response/i,
  /(^|[^a-z])(arm|treatment|bucket|group)$/i,
];
const TEST_NAMES = [
  /^experiment$/i,
  /experiment.?(name|key)|flag.?key|^\$feature_flag$/i,
  /experiment|^(ab.?)?test(.?(name|key|id))?$/i,
];
const ROWS_READ = 20;

/** The test that someone last entered at this event. `null` if the event names no arm. */
export async function latestTestAt(event: string, call: Call, seesEvents: boolean): Promise<Test | null> {
  const events = seesEvents
    ? (await call("GET /api/events", { event, limit: ROWS_READ })).events
    : await commonestValues(event, call);
  for (const { properties } of events) {
    const names = Object.keys(properties).filter((name) => typeof properties[name] !== "object");
    const arm = likeliest(ARM_NAMES, names);
    if (arm === undefined) continue;
    const property = likeliest(
      TEST_NAMES,
      names.filter((name) => likeliest(ARM_NAMES, [name]) === undefined),
    );
    const filters: PropertyFilter[] =
      property === undefined ? [] : [{ property, scope: "event", op: "eq", value: String(properties[property]) }];
    const exposure = { event, filters };
    return { exposure, variant: { property: arm, scope: "event" }, ...(await planOf(exposure, call)) };
  }
  return null;
}

/** A viewer cannot list events, so the largest group of a breakdown stands in for the latest. */
async function commonestValues(event: string, call: Call): Promise<{ properties: Record<string, unknown> }[]> {
  const names = (await readNames(call)).properties.map(({ name }) => name);
  const arm = likeliest(ARM_NAMES, names);
  if (arm === undefined) return [];
  const test = likeliest(
    TEST_NAMES,
    names.filter((name) => likeliest(ARM_NAMES, [name]) === undefined),
  );
  const breakdown = test === undefined ? [arm] : [arm, test];
  const filters = [{ property: arm, op: "set" }];
  const question = { kind: "trend", metrics: [event], filters, breakdown, limit: 1, interval: "year" };
  const { groups: [{ key } = { key: null }] = [] } = (await call("POST /api/query", question)) as TrendAnswer;
  return key ? [{ properties: Object.fromEntries(breakdown.map((name, i) => [name, key[i]])) }] : [];
}

/** Those of an exposure's filters that pick a test. */
export function testFilters({ filters }: Exposure): PropertyFilter[] {
  return filters.filter(isOwnFilter).filter(({ property }) => likeliest(TEST_NAMES, [property]) !== undefined);
}

/** The name that the exposure picks, if it may be that of an experiment which Footfall runs. */
export function storedName({ event, filters }: Exposure): string | undefined {
  const filter = filters
    .filter(isOwnFilter)
    .find(({ property, op }) => property === EXPOSURE.experiment && (op === "eq" || op === "in"));
  const names = filter && "value" in filter && event === EXPOSURE.event ? [filter.value].flat() : [];
  return names.length === 1 ? String(names[0]) : undefined;
}

/** The control and weights of an experiment that Footfall runs. Those of any other are not known. */
export async function planOf(exposure: Exposure, call: Call): Promise<Plan> {
  const name = storedName(exposure);
  if (name === undefined) return NO_PLAN;
  const stored = await call("GET /api/experiments", {});
  if (!stored.some((one) => one.name === name && one.startedAt !== null)) return NO_PLAN;
  const experiment = await call("GET /api/experiment", { name });
  const { weightPeriods } = questionsAbout(experiment, String).experiment;
  return { ...NO_PLAN, control: experiment.arms[0].name, weightPeriods };
}

/** A record's property says nothing of which test an event belongs to. */
function isOwnFilter(filter: Filter): filter is PropertyFilter {
  return isPropertyFilter(filter) && !filter.of;
}

function likeliest(patterns: readonly RegExp[], names: readonly string[]): string | undefined {
  return patterns.flatMap((pattern) => names.filter((name) => pattern.test(name)))[0];
}
