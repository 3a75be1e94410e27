import type { Kind } from "../kind.ts";
import { bandit } from "./bandit/kind.ts";
import { campaign } from "./campaign/kind.ts";
import { change } from "./change/kind.ts";
import { drivers } from "./drivers/kind.ts";
import { experiment } from "./experiment/kind.ts";
import { frequency } from "./frequency/kind.ts";
import { funnel } from "./funnel/kind.ts";
import { lifecycle } from "./lifecycle/kind.ts";
import { paths } from "./paths/kind.ts";
import { power } from "./power/kind.ts";
import { retention } from "./retention/kind.ts";
import { trend } from "./trend/kind.ts";

/**
 * Every kind of question but `people`, which is made from these. The types of questions, answers and plans follow from
 * it, and the tables of the engines and of the command line do not compile until they have all its entries.
 */
export const KINDS = {
  trend,
  funnel,
  retention,
  paths,
  lifecycle,
  frequency,
  drivers,
  change,
  campaign,
  experiment,
  bandit,
  power,
};

export type CountingKind = (typeof KINDS)[keyof typeof KINDS];

type PlanOf<K> = K extends Kind<infer _Schema, infer P, infer _Result, infer _Fields> ? P : never;

/** Several kinds can share a plan: a bandit is counted as an experiment. */
export type PlansByKind = { [P in PlanOf<CountingKind> as P["kind"]]: P };
