import { presentPower } from "../../src/query/kinds/power/present.ts";
import { powerSchema } from "../../src/query/kinds/power/schema.ts";
import type { Random } from "../../src/sources/demo/random.ts";
import { total } from "../../src/stats/moments.ts";
import { DRIVER_STUDIES } from "./driver-studies.ts";
import { RAMP_STUDIES } from "./ramps.ts";
import { ratesDiffer, type Study } from "./study.ts";
import { CONVERSION, converting, type Draw, MEAN_ORDER, type Settings, spending, Trial } from "./trial.ts";

const LOOKS = 30;
const REVENUE = { metrics: [{ event: "buy", measure: "sum", property: "amount" }] } satisfies Settings;

/** Whether any look gave a verdict that `counts`, and whether any had a p-value under 0.05. */
function watch(
  random: Random,
  trial: Trial,
  people: number,
  draws: readonly Draw[],
  counts: (verdict: unknown) => boolean,
  looks = LOOKS,
): [number, number] {
  const seen: [number, number] = [0, 0];
  for (let look = 0; look < looks && seen[0] + seen[1] < 2; look++) {
    trial.add(random, Math.floor(people / looks), draws);
    for (const {
      metrics: [{ verdict, pValue }],
    } of trial.judge().slice(1)) {
      if (counts(verdict)) seen[0] = 1;
      if (pValue !== null && pValue < 0.05) seen[1] = 1;
    }
  }
  return seen;
}

function sameArms(what: string, settings: Settings, draw: Draw, weights: readonly number[]): Study {
  const draws = weights.map(() => draw);
  return {
    name: `false verdicts in ${LOOKS} looks: ${what}`,
    runs: 300,
    target: [0, 0.05],
    run: (random) => watch(random, new Trial(settings, weights), 30_000, draws, (verdict) => verdict !== "undecided"),
  };
}

function coverage(what: string, settings: Settings, draws: readonly Draw[], truth: number): Study {
  return {
    name: `fixed 95% intervals that cover: ${what}`,
    runs: 5_000,
    target: [0.94, 0.96],
    run(random) {
      const trial = new Trial({ ...settings, horizon: "fixed" }, [1, 1]);
      trial.add(random, 10_000, draws);
      const [low, high] = trial.judge()[1].metrics[0].interval ?? [];
      return [Number(truth >= (low as number) && truth <= (high as number))];
    },
  };
}

function power(baseline: number, effect: number): Study[] {
  const { people } = presentPower(powerSchema.parse({ kind: "power", baseline, effect }));
  const draws = [converting(baseline), converting(baseline + effect)];
  const what = `${100 * baseline}% against ${+(100 * (baseline + effect)).toFixed(1)}%`;
  const planned: Study = {
    name: `power at the planned size: ${what}`,
    runs: 3_500,
    target: [0.78, 0.82],
    run(random) {
      const trial = new Trial({ ...CONVERSION, horizon: "fixed" }, [1, 1]);
      trial.add(random, people, draws);
      return [Number(trial.judge()[1].metrics[0].verdict === "better")];
    },
  };
  const doubled: Study = {
    name: `sequential verdicts at twice that size: ${what}`,
    runs: 400,
    target: [0.75, 1],
    run: (random) => [
      watch(random, new Trial(CONVERSION, [1, 1]), 2 * people, draws, (verdict) => verdict === "better")[0],
    ],
  };
  return [planned, doubled];
}

const BANDIT = { people: 100_000, updates: 50 };
type Drift = (progress: number) => number;

/** Runs a bandit. Gives the conversions that it loses to the best arm, as a share of what an even split would lose. */
function play(
  random: Random,
  rates: readonly number[],
  drift: Drift,
  pooling: boolean,
  onUpdate?: (trial: Trial) => void,
): number {
  const trial = new Trial(
    CONVERSION,
    rates.map(() => 1),
  );
  const batch = BANDIT.people / BANDIT.updates;
  let [lost, lostEvenly] = [0, 0];
  for (let update = 0; update < BANDIT.updates; update++) {
    const now = rates.map((rate) => rate * drift(update / (BANDIT.updates - 1)));
    const gaps = now.map((rate) => Math.max(...now) - rate);
    lost += total(trial.add(random, batch, now.map(converting)), (people, arm) => people * gaps[arm]);
    lostEvenly += total(gaps, (gap) => (gap * batch) / rates.length);
    onUpdate?.(trial);
    trial.reweight(trial.nextWeights(pooling));
  }
  return lost / lostEvenly;
}

function regret(what: string, drift: Drift): Study {
  return {
    name: `bandit's loss beside an even split's, at 4%, 5% and 6%: ${what}`,
    runs: 8,
    target: [0, 1 / 3],
    run: (random) => [play(random, [0.04, 0.05, 0.06], drift, false), play(random, [0.04, 0.05, 0.06], drift, true)],
  };
}

const RISING: Drift = (progress) => 0.5 + 1.5 * progress;

/** The arms are alike, so only the drift can make one seem better. The naive verdict is a z-test of the raw rates. */
const fooled: Study = {
  name: `false verdicts in ${BANDIT.updates} looks: a bandit, while the rate rises fourfold`,
  runs: 20,
  target: [0, 0.05],
  run(random) {
    const seen: [number, number] = [0, 0];
    play(random, [0.05, 0.05], RISING, false, (trial) => {
      const [control, other] = trial.judge();
      if (other.metrics[0].verdict !== "undecided") seen[0] = 1;
      if (ratesDiffer(control, other)) seen[1] = 1;
    });
    return seen;
  },
};

/** Only the last look has the planned size, so the rate is that of one test. */
const peeking: Study = {
  name: "false verdicts in 10 looks: a fixed horizon, watched on the way to its planned size",
  runs: 1_200,
  target: [0.035, 0.065],
  run(random) {
    const trial = new Trial({ ...CONVERSION, horizon: "fixed", plannedPerArm: 2_000 }, [1, 1]);
    return watch(random, trial, 4_000, [converting(0.1), converting(0.1)], (verdict) => verdict !== "undecided", 10);
  },
};

export const STUDIES: readonly Study[] = [
  sameArms("conversion at 10%", CONVERSION, converting(0.1), [1, 1]),
  sameArms("three arms", CONVERSION, converting(0.1), [1, 1, 1]),
  sameArms("revenue", REVENUE, spending(0.05), [1, 1]),
  sameArms("revenue, split 90 to 10", REVENUE, spending(0.05), [9, 1]),
  fooled,
  peeking,
  coverage("conversion", CONVERSION, [converting(0.1), converting(0.12)], 0.02),
  coverage("revenue", REVENUE, [spending(0.05), spending(0.06)], 0.01 * MEAN_ORDER),
  ...power(0.2, 0.05),
  ...power(0.1, 0.02),
  ...power(0.05, 0.005),
  regret("steady", () => 1),
  regret("the base rate rises fourfold", RISING),
  regret("the base rate falls to a quarter", (progress) => RISING(1 - progress)),
  ...RAMP_STUDIES,
  ...DRIVER_STUDIES,
];
