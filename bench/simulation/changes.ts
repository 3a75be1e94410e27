import { changeKernel } from "../../src/engines/kernels/change/kernel.ts";
import type { KeyCodec } from "../../src/engines/kernels/kernel.ts";
import { clearScratch } from "../../src/engines/kernels/scratch.ts";
import { NOBODY, packedTimelines, type Timelines } from "../../src/engines/kernels/timelines.ts";
import { Glossary } from "../../src/query/definitions/glossary.ts";
import { definitionsSchema } from "../../src/query/definitions/schema.ts";
import type { QuestionContext } from "../../src/query/kind.ts";
import { change } from "../../src/query/kinds/change/kind.ts";
import type { ChangePlan } from "../../src/query/kinds/change/plan.ts";
import type { ChangeResult } from "../../src/query/kinds/change/result.ts";
import { type ChangeQuestion, changeSchema } from "../../src/query/kinds/change/schema.ts";
import { Planner } from "../../src/query/planner.ts";
import { settingOf } from "../../src/query/setting.ts";
import { Random } from "../../src/sources/demo/random.ts";
import { PROPERTIES, type Scenario, type Traits, trafficOf, type Visit, WEEKS } from "./change-traffic.ts";

// The traffic is made up, and handed to the real kernel as one block. From there on all is as in a real question.

const DATES = { from: WEEKS.from, to: WEEKS.to, now: "2026-06-01T00:00:00Z" };
const trendOf = (metric: object): ChangeQuestion["of"] => ({ kind: "trend", metrics: [metric], ...DATES });
const COUNT = trendOf({ event: "visit" });
const PEOPLE = trendOf({ event: "visit", measure: "people" });
const PER_PERSON = trendOf({ event: "visit", measure: "perPerson" });
const [SUM, MEAN] = ["sum", "mean"].map((measure) => trendOf({ event: "visit", measure, property: "amount" }));
const FUNNEL: ChangeQuestion["of"] = { kind: "funnel", steps: ["visit", "purchase"], window: "1h", ...DATES };
const ENTRIES: ChangeQuestion["of"] = { ...FUNNEL, count: "entries" };

export interface ChangeStudy extends Scenario {
  readonly name: string;
  /** The runs take these in turn. */
  readonly questions: readonly ChangeQuestion["of"][];
  /** What must come first. Without it, nothing may be significant. */
  readonly planted?: { readonly property: string; readonly value: string; readonly by?: "mix" | "rate" };
}

const EVERY_MEASURE = [COUNT, PEOPLE, PER_PERSON, SUM, MEAN, FUNNEL, ENTRIES];

function planted(
  name: string,
  questions: ChangeStudy["questions"],
  [property, value, by]: [string, string, ("mix" | "rate")?],
  [what, times]: ["volume" | "crowd" | "rate", number],
  more: Partial<Scenario> = {},
): ChangeStudy {
  const factor = (traits: Traits): number => (traits[property] === value ? times : 1) * (more[what]?.(traits) ?? 1);
  return { name, questions, people: 6_000, planted: { property, value, by }, ...more, [what]: factor };
}

export const CHANGE_STUDIES: readonly ChangeStudy[] = [
  { name: "nothing changed", questions: EVERY_MEASURE, people: 1_500 },
  { name: "nothing changed, with few people", questions: EVERY_MEASURE, people: 150 },
  { name: "nothing changed, with heavy users", questions: EVERY_MEASURE, people: 600, hasHeavyUsers: true },
  { name: "three times the people, all alike", questions: EVERY_MEASURE, people: 1_000, crowd: () => 3 },
  { name: "everyone twice as active", questions: [COUNT, SUM, PER_PERSON], people: 1_500, volume: () => 2 },
  { name: "every rate fell by 40%", questions: [MEAN, ENTRIES], people: 3_000, rate: () => 0.6 },
  planted("a country's visits fell by 70%", [COUNT, SUM], ["country", "DE"], ["volume", 0.3]),
  planted("a page's visits halved, while all grew", [COUNT], ["page", "product"], ["volume", 0.5], {
    volume: () => 1.5,
  }),
  planted("of two plans, one's people halved", [PEOPLE], ["plan", "free"], ["crowd", 0.5]),
  planted("a system's rate fell by 75%", [FUNNEL, ENTRIES, MEAN], ["os", "iOS", "rate"], ["rate", 0.25]),
  planted("three times the people from ads", [FUNNEL, MEAN], ["source", "ads", "mix"], ["crowd", 3]),
];

export function targetOf({ planted }: ChangeStudy): readonly [least: number, most: number] {
  return planted ? [0.9, 1] : [0, 0.05];
}

/** Whether the planted cause is first and significant, or with none planted, whether anything is significant. */
export function isHit({ planted }: ChangeStudy, { causes: [first] }: Pick<ChangeResult, "causes">): boolean {
  if (!first?.significant || !planted) return Boolean(first?.significant);
  return first.property === planted.property && first.value === planted.value && first.by === planted.by;
}

/** The share of the runs that hit. With `byEvent`, no event has a person, as a test by event would have it. */
export async function simulateChange(study: ChangeStudy, runs: number, seed: number, byEvent = false): Promise<number> {
  const random = new Random(seed);
  let hits = 0;
  for (let run = 0; run < runs; run++) {
    const of = study.questions[run % study.questions.length];
    const query = changeSchema.parse({ kind: "change", of, properties: PROPERTIES });
    hits += +isHit(study, await change.answer(query, contextOf(trafficOf(study, random), byEvent)));
  }
  return hits / runs;
}

const SETTING = settingOf({ glossary: new Glossary(definitionsSchema.parse({})), timezone: "UTC", span: null }, []);

function contextOf(traffic: Visit[][], byEvent: boolean): QuestionContext<ChangePlan> {
  const people = byEvent ? [traffic.flat().sort((a, b) => a.time - b.time)] : traffic;
  const visits = people.flat();
  const listOf = (rows: readonly Visit[][], delayMs: number): Timelines => {
    const slots = Uint32Array.from(rows.flatMap((own, i) => (own.length === 0 ? [] : byEvent ? NOBODY : i + 1)));
    const offsets = [0];
    for (const own of rows) if (own.length > 0) offsets.push(offsets[offsets.length - 1] + own.length);
    return packedTimelines(
      slots,
      Uint32Array.from(offsets),
      new Float64Array(rows.flat().map(({ time }) => time + delayMs)),
    );
  };
  const count: QuestionContext<ChangePlan>["count"] = async (plan) => {
    clearScratch();
    const columns = plan.splits.map((split) => visits.map(({ traits }) => traits[Reflect.get(split, "property")]));
    const texts = columns.map((column) => [...new Set(column)].sort());
    const splits = columns.map((column, i) => ({
      codes: new Uint32Array(column.map((text) => texts[i].indexOf(text))),
      keys: Float64Array.from(texts[i].keys()),
    }));
    const hasAmounts = "amount" in plan.items && plan.items.amount;
    const values = hasAmounts ? new Float64Array(visits.map(({ amount }) => amount)) : undefined;
    const purchases = listOf(
      people.map((own) => own.filter(({ buys }) => buys)),
      1,
    );
    const codec = {
      splitText: (split, key) => texts[split][key],
      splitKey: (split, text) => texts[split].indexOf(text as string),
    } as KeyCodec;
    const tally = changeKernel.tally(plan, [], false);
    tally.add([{ ...listOf(people, 0), values, splits }, purchases], codec);
    return { all: tally.countsOf(0, codec) };
  };
  const unused = (): never => {
    throw new Error("A simulated change names its properties, and lists no people.");
  };
  return {
    ...{ count, countAgain: count, people: unused, fewValuedProperties: unused, warnings: [] },
    planner: (frame) => new Planner(frame, SETTING),
  };
}
