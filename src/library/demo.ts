import pLimit from "p-limit";
import type { Range } from "../model/calendar.ts";
import { DAY_MS } from "../model/duration.ts";
import { FootfallError } from "../model/errors.ts";
import type { DefinitionsInput } from "../query/definitions/schema.ts";
import { type DefinitionInput, definitionSchema, type Experiment } from "../query/kinds/experiment/definition.ts";
import { type Mailing, scheduleMailings } from "../sources/demo/campaigns.ts";
import { PRODUCT_PROPERTY } from "../sources/demo/catalogue.ts";
import { COMPANY_PROPERTY } from "../sources/demo/companies.ts";
import { armsInForce, HOME_PAGE_BANDIT, SHIPPING_TEST, startOf } from "../sources/demo/experiments.ts";
import { outageIn } from "../sources/demo/outage.ts";
import { DEMO_SHOP, shopTraffic, spanOf } from "../sources/demo/shop.ts";
import type { ImportRecord } from "../store/imports/import-log.ts";
import { drafted, started, weighted } from "./experiments/lifecycle.ts";
import type { Folder } from "./folder.ts";
import type { Project } from "./project.ts";

export { DEMO_FUNNEL } from "../sources/demo/funnel.ts";

export const DEMO_PROJECT = "demo";
const SOURCE = "generated";

/** Two requests at once must not both find a project empty. */
const oneAtATime = pLimit(1);

/** The user's own project that has the demo's name, if there is one. */
export function ownProjectNamedDemo(folder: Folder): string | undefined {
  return folder.projects().find(({ name, isDemo }) => name.toLowerCase() === DEMO_PROJECT && !isDemo)?.name;
}

/** The project of generated shop traffic, filled on first use with the 90 days up to then. */
export async function openDemo(folder: Folder, onGenerate?: () => void): Promise<Project> {
  if (!ownProjectNamedDemo(folder)) await folder.addProject(DEMO_PROJECT, { isDemo: true });
  const namesake = ownProjectNamedDemo(folder);
  if (namesake) {
    const message = `The project "${namesake}" is one of your own, so the demo will not write to it. Use another --data folder.`;
    throw new FootfallError("project_exists", message);
  }
  const project = folder.project(DEMO_PROJECT);
  await oneAtATime(async () => {
    if ((await project.imports()).some(({ undone }) => !undone)) return;
    onGenerate?.();
    const end = Date.now();
    // First, since the import is what marks the demo as made.
    for (const experiment of demoExperiments(spanOf({ ...DEMO_SHOP, end })))
      await project.experiments.restore(experiment);
    await addAnnotations(project, spanOf({ ...DEMO_SHOP, end }));
    await addDefinitions(project);
    await generate(project, end);
  });
  return project;
}

/**
 * Stores the same traffic in the user's own project, as an import that can be undone. It never mixes with real events,
 * and adds no experiments or definitions, which an undo would leave behind.
 */
export function loadDemo(project: Project): Promise<ImportRecord> {
  return oneAtATime(async () => {
    const { freshEvents, sealedEvents } = await project.size();
    if (freshEvents + sealedEvents > 0)
      throw new FootfallError("project_not_empty", "The demo's traffic can only go into a project that has no events.");
    await generate(project, Date.now());
    const generated = (await project.imports()).filter(({ source }) => source === SOURCE);
    return generated.reduce((newest, record) => (record.id > newest.id ? record : newest));
  });
}

function generate(project: Project, end: number): Promise<void> {
  return project.importFacts(shopTraffic({ ...DEMO_SHOP, end }), SOURCE);
}

const DEFINITIONS = {
  units: { [COMPANY_PROPERTY]: { singular: "company", plural: "companies" }, [PRODUCT_PROPERTY]: {} },
  segments: {
    "Larger companies": {
      description: "Business customers with ten seats or more.",
      unit: COMPANY_PROPERTY,
      filters: [{ property: "seats", of: COMPANY_PROPERTY, op: "gte", value: 10 }],
    },
  },
} satisfies DefinitionsInput;

/** A demo that is filled again keeps what its user has defined. */
async function addDefinitions(project: Project): Promise<void> {
  const { definitions } = await project.definitions.get();
  await project.definitions.apply({
    ...definitions,
    units: { ...DEFINITIONS.units, ...definitions.units },
    segments: { ...DEFINITIONS.segments, ...definitions.segments },
  });
}

/** A demo that is filled again has other dates, so its earlier annotations are moved. */
async function addAnnotations({ annotations }: Project, span: Range): Promise<void> {
  const sale = scheduleMailings(span).findLast(({ campaign }) => campaign.name === "flash-sale") as Mailing;
  const times = {
    "Began testing a free-shipping banner": startOf(SHIPPING_TEST, span),
    "Sent the flash sale e-mail": sale.time,
    "Released the new product page": outageIn(span).start,
  };
  const stored = await annotations.list();
  for (const [text, time] of Object.entries(times)) {
    const [at, earlier] = [new Date(time).toISOString(), stored.find((annotation) => annotation.text === text)];
    await (earlier ? annotations.change({ id: earlier.id, at }) : annotations.add({ text, at }));
  }
}

const REVENUE = { event: "purchase", measure: "sum", property: "revenue", cap: 500 } as const;

const PLANS: readonly [typeof SHIPPING_TEST, Omit<DefinitionInput, "name" | "arms">][] = [
  [
    SHIPPING_TEST,
    {
      description: "Does a banner that promises free shipping get more carts to the checkout?",
      metrics: ["checkout", "purchase", REVENUE, { event: "view", measure: "count", cuped: { lookback: "14d" } }],
      window: "7d",
      plannedPerArm: 2_000,
    },
  ],
  [
    HOME_PAGE_BANDIT,
    {
      description: "Which home page fills the most carts?",
      mode: "bandit",
      metrics: ["cart", "purchase", REVENUE],
      window: "1d",
      updateEvery: "1d",
    },
  ],
];

/** The experiments in the demo's traffic, with the weights that drew its exposures. */
function demoExperiments(span: { readonly start: number; readonly end: number }): Experiment[] {
  return PLANS.map(([source, plan]) => {
    const start = startOf(source, span);
    const armsAt = (time: number): Experiment["arms"] =>
      armsInForce(source, span, time).map(({ name, weight }) => ({ name, weight }));
    const definition = definitionSchema.parse({ ...plan, name: source.name, arms: armsAt(start) });
    let experiment = started(drafted(definition, start), start);
    if (experiment.mode === "split") return experiment;
    for (let time = start + DAY_MS; time < span.end; time += DAY_MS)
      experiment = weighted(experiment, armsAt(time), "bandit", time);
    return experiment;
  });
}
