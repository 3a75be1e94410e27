import { validate } from "../../src/model/validation.ts";
import { Glossary } from "../../src/query/definitions/glossary.ts";
import { definitionsSchema } from "../../src/query/definitions/schema.ts";
import { presentBandit } from "../../src/query/kinds/bandit/present.ts";
import { banditSchema } from "../../src/query/kinds/bandit/schema.ts";
import { type ArmCounts, type ExperimentCounts, planExperiment } from "../../src/query/kinds/experiment/plan.ts";
import { type Arm, presentExperiment } from "../../src/query/kinds/experiment/present.ts";
import { type ExperimentQuestion, experimentSchema } from "../../src/query/kinds/experiment/schema.ts";
import { Planner } from "../../src/query/planner.ts";
import { settingOf } from "../../src/query/setting.ts";
import type { Random } from "../../src/sources/demo/random.ts";
import { addPerson, type Moments, mergeMoments, noMoments } from "../../src/stats/moments.ts";

// A simulation makes up what an engine would count. From there on it runs the code that answers real questions.

const SETTING = settingOf({ glossary: new Glossary(definitionsSchema.parse({})), timezone: "UTC", span: null }, []);
const PLANNER = new Planner({ from: "2026-01-01", to: "2026-01-01", now: "1970-01-01" }, SETTING);
const ARM_NAMES = ["a", "b", "c"];

export type Settings = Pick<ExperimentQuestion, "metrics" | "horizon" | "plannedPerArm">;

/** Draws the values of so many more people. */
export type Draw = (random: Random, people: number) => Moments;

export const CONVERSION = { metrics: ["buy"] } satisfies Settings;

export function converted(sum: number, people: number): Moments {
  return { ...noMoments(), people, sum, squares: people === 0 ? 0 : sum - sum ** 2 / people };
}

export function converting(rate: number): Draw {
  return (random, people) => converted(binomial(random, people, rate), people);
}

const ORDER = { median: 40, spread: 1 };
export const MEAN_ORDER = ORDER.median * Math.exp(ORDER.spread ** 2 / 2);

/** Revenue: nothing from most, and a long-tailed amount from the rest. */
export function spending(rate: number): Draw {
  return (random, people) => {
    const buyers = binomial(random, people, rate);
    const moments = { ...noMoments(), people: people - buyers };
    for (let i = 0; i < buyers; i++) addPerson(moments, random.logNormal(ORDER.median, ORDER.spread), 0);
    return moments;
  };
}

/** Skips from one success to the next, so the time goes with the successes. */
export function binomial(random: Random, trials: number, chance: number): number {
  if (!(chance > 0)) return 0;
  if (chance >= 1) return trials;
  const logMiss = Math.log1p(-chance);
  let successes = -1;
  for (let at = 0; at <= trials; successes++) at += Math.ceil(Math.log(random.fraction()) / logMiss);
  return successes;
}

/** One experiment as it runs. */
export class Trial {
  readonly #settings: Settings;
  readonly #periods: { from: string; weights: Record<string, number> }[] = [];
  readonly #cells: (ArmCounts & { arm: string; slice: number })[] = [];
  /** The arms in the period that is under way. */
  protected current: ArmCounts[] = [];
  #judge: (() => readonly Arm[]) | undefined;

  constructor(settings: Settings, weights: readonly number[]) {
    this.#settings = settings;
    this.reweight(weights);
  }

  reweight(weights: readonly number[]): void {
    const slice = this.#periods.length;
    const from = new Date(PLANNER.timeframe.range.start + slice).toISOString();
    const cells = weights.map((_, arm) => ({
      arm: ARM_NAMES[arm],
      slice,
      people: 0,
      pending: 0,
      metrics: [noMoments()],
    }));
    this.#periods.push({ from, weights: Object.fromEntries(weights.map((weight, arm) => [ARM_NAMES[arm], weight])) });
    this.#cells.push(...cells);
    this.current = cells;
    this.#judge = undefined;
  }

  /** Assigns so many people at random by the weights in force. Gives how many each arm got. */
  add(random: Random, people: number, draws: readonly Draw[]): number[] {
    const weights = Object.values(this.#periods[this.#periods.length - 1].weights);
    let left = people;
    return draws.map((draw, arm) => {
      const size = binomial(random, left, weights[arm] / weights.slice(arm).reduce((sum, weight) => sum + weight));
      left -= size;
      this.current[arm].people += size;
      mergeMoments(this.current[arm].metrics[0], draw(random, size));
      return size;
    });
  }

  judge(): readonly Arm[] {
    if (!this.#judge) {
      const query = validate(experimentSchema, { kind: "experiment", ...this.#question() }, "question");
      const planned = planExperiment(query, PLANNER);
      this.#judge = () => presentExperiment(query, planned, { all: this.#counts() }).arms;
    }
    return this.#judge();
  }

  /** `pooling` is the naive way, which forgets that the weights have changed. */
  nextWeights(pooling: boolean): number[] {
    const question = { kind: "bandit", ...this.#question(), ...(pooling && { weightPeriods: undefined }) };
    const query = validate(banditSchema, question, "question");
    const counts = this.#counts();
    const all = pooling ? { ...counts, cells: counts.cells.map((cell) => ({ ...cell, slice: 0 })) } : counts;
    return presentBandit(query, planExperiment(query, PLANNER), { all }).arms.map(({ weight }) => weight);
  }

  #question(): object {
    return { exposure: "exposure", weightPeriods: this.#periods, ...this.#settings };
  }

  #counts(): ExperimentCounts {
    return { arms: ARM_NAMES.slice(0, this.current.length), mixed: 0, cells: this.#cells };
  }
}
