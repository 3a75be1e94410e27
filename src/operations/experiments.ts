import { EXPERIMENT_INPUTS } from "../library/experiments/inputs.ts";
import { changed } from "../model/audit.ts";
import { quoted } from "../model/text.ts";
import { definitionSchema } from "../query/kinds/experiment/definition.ts";
import { openExperiment, openExperiments, shownTo } from "./for-viewers.ts";
import { operation, project } from "./operation.ts";

export const EXPERIMENT_OPERATIONS = {
  experiments: operation({
    route: "GET /api/experiments",
    summary: "List the experiments, newest first",
    access: "viewer",
    run: (_, context) => shownTo(context, project(context).experiments.list(), openExperiments),
  }),
  experiment: operation({
    route: "GET /api/experiment",
    summary: "Show an experiment, with every change of its status and weights",
    access: "viewer",
    input: EXPERIMENT_INPUTS.named,
    run: ({ name }, context) => shownTo(context, project(context).experiments.get(name), openExperiment),
  }),
  addExperiment: operation({
    route: "POST /api/experiments/add",
    summary: "Define an experiment, as a draft",
    access: "admin",
    input: definitionSchema,
    run: (definition, context) => project(context).experiments.add(definition, context),
    audit: ({ name }) => changed(`Defined the experiment ${quoted(name)}`),
  }),
  setExperiment: operation({
    route: "POST /api/experiments/set",
    summary: "Change a draft, or the description, metrics or weights of an experiment that has started",
    access: "admin",
    input: EXPERIMENT_INPUTS.set,
    run: (edit, context) => project(context).experiments.set(edit, context),
    audit: ({ name, ...fields }) =>
      changed(`Changed the experiment ${quoted(name)}: ${Object.keys(fields).join(", ")}`),
  }),
  startExperiment: operation({
    route: "POST /api/experiments/start",
    summary: "Start or resume an experiment",
    access: "admin",
    input: EXPERIMENT_INPUTS.named,
    run: ({ name }, context) => project(context).experiments.start(name, context),
    audit: ({ name }) => changed(`Started the experiment ${quoted(name)}`),
  }),
  pauseExperiment: operation({
    route: "POST /api/experiments/pause",
    summary: "Let nobody else into an experiment for now",
    access: "admin",
    input: EXPERIMENT_INPUTS.named,
    run: ({ name }, context) => project(context).experiments.pause(name, context),
    audit: ({ name }) => changed(`Paused the experiment ${quoted(name)}`),
  }),
  endExperiment: operation({
    route: "POST /api/experiments/end",
    summary: "End an experiment, and give everyone the winner or the control",
    access: "admin",
    input: EXPERIMENT_INPUTS.end,
    run: ({ name, winner }, context) => project(context).experiments.end(name, winner, context),
    audit: ({ name, winner }) =>
      changed(`Ended the experiment ${quoted(name)}${winner ? `, with the winner ${quoted(winner)}` : ""}`),
  }),
  updateBandit: operation({
    route: "POST /api/experiments/update",
    summary: "Work out a bandit's weights now",
    access: "admin",
    input: EXPERIMENT_INPUTS.named,
    run: ({ name }, context) => project(context).experiments.update(name, { signal: context.signal }),
    audit: ({ name }, { skipped }) => !skipped && changed(`Updated the weights of the bandit ${quoted(name)}`),
  }),
  removeExperiment: operation({
    route: "POST /api/experiments/remove",
    summary: "Delete an experiment that is not running, and keep its events",
    access: "admin",
    input: EXPERIMENT_INPUTS.named,
    run: ({ name }, context) => project(context).experiments.remove(name),
    audit: ({ name }) => changed(`Deleted the experiment ${quoted(name)}`),
  }),
};
