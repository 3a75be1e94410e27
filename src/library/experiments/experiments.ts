import { isDeepStrictEqual } from "node:util";
import { currentGlossary } from "../../engines/readers/definitions.ts";
import { countJoined, hasExposures } from "../../engines/readers/exposures.ts";
import { authorshipAfter, type ChangeControl } from "../../model/authorship.ts";
import { Calendar } from "../../model/calendar.ts";
import { FootfallError } from "../../model/errors.ts";
import { ownerOf, readId, readPersonIds } from "../../model/ids.ts";
import { quoted } from "../../model/text.ts";
import { validate } from "../../model/validation.ts";
import { ask } from "../../query/ask.ts";
import type { BanditAnswer } from "../../query/kinds/bandit/present.ts";
import {
  type Definition,
  type DefinitionInput,
  definitionSchema,
  type Experiment,
  type ExperimentSummary,
  questionsAbout,
} from "../../query/kinds/experiment/definition.ts";
import type { Store } from "../../store/store.ts";
import { type CallControl, type ProjectInUse, ProjectMethods } from "../runtime/project-handle.ts";
import { type Assignment, noIdError } from "./assignment.ts";
import { type BanditUpdate, nextWeights, updateGapMs, weightsSince } from "./bandit-update.ts";
import { type AssignRequest, EXPERIMENT_INPUTS, type ExperimentEdit } from "./inputs.ts";
import { drafted, edited, ended, paused, refuseStep, started, weighted } from "./lifecycle.ts";
import { ExperimentRegistry } from "./registry.ts";

const nameIn = (name: string): string => validate(EXPERIMENT_INPUTS.named, { name }, "experiment").name;

async function refuseComputedUnit({ unit }: Pick<Definition, "unit">, { catalog }: Store): Promise<void> {
  if (!unit || !(await currentGlossary(catalog)).isComputed(unit)) return;
  const message = `The unit ${quoted(unit.property)} is a computed property, so an exposure could not carry its key.`;
  throw new FootfallError("invalid_field", message, { path: "unit" });
}

type Step = Parameters<ExperimentRegistry["change"]>[1];

/** Notes who took a step, unless it changed nothing. A bandit's own updates are nobody's. */
function withAuthorship(control: ChangeControl, step: Step): Step {
  return (before, time) => {
    const after = step(before, time);
    return isDeepStrictEqual(after, before) ? before : { ...after, ...authorshipAfter(before, control) };
  };
}

/** The experiments that Footfall runs itself: their definitions, and who gets which arm. */
export class Experiments extends ProjectMethods {
  /** Newest first. */
  list(): Promise<ExperimentSummary[]> {
    return this.#withRegistry(async (registry) =>
      (await registry.list())
        .map(({ changes: _, ...summary }) => summary)
        .sort((a, b) => b.createdAt.localeCompare(a.createdAt) || a.name.localeCompare(b.name)),
    );
  }

  get(name: string): Promise<Experiment> {
    return this.#withRegistry((registry) => registry.get(nameIn(name)));
  }

  /** Stores a draft. Its name must be new to the stored exposures too, or they would count in its result. */
  add(input: DefinitionInput, control: ChangeControl = {}): Promise<Experiment> {
    return this.#withRegistry(async (registry, { store }) => {
      const definition = validate(definitionSchema, input, "experiment");
      const { name } = definition;
      await refuseComputedUnit(definition, store);
      const isListed = (await registry.list()).some((other) => other.name === name);
      if (!isListed && (await store.catalog.read((snapshot) => hasExposures(snapshot, name)))) {
        const message = `People have already been exposed to an experiment ${quoted(name)}, and would count in this one. Choose another name.`;
        throw new FootfallError("name_taken", message, { path: "name" });
      }
      const authorship = authorshipAfter(undefined, control);
      return registry.add({ ...authorship, ...drafted(definition, Date.parse(authorship.updatedAt)) });
    });
  }

  /** Changes the fields given. After the start, only the description, the metrics and a split's weights can change. */
  set(input: ExperimentEdit, control: ChangeControl = {}): Promise<Experiment> {
    return this.#withRegistry(async (registry, { store }) => {
      const edit = validate(EXPERIMENT_INPUTS.set, input, "experiment");
      if (edit.unit) await refuseComputedUnit(edit, store);
      return registry.change(
        edit.name,
        withAuthorship(control, (experiment, time) => edited(experiment, edit, time)),
      );
    });
  }

  /** Starts a draft, or resumes after a pause. */
  start(name: string, control: ChangeControl = {}): Promise<Experiment> {
    return this.#withRegistry((registry) => registry.change(nameIn(name), withAuthorship(control, started)));
  }

  /** Enrolled people keep their arm, and nobody else is enrolled. */
  pause(name: string, control: ChangeControl = {}): Promise<Experiment> {
    return this.#withRegistry((registry) => registry.change(nameIn(name), withAuthorship(control, paused)));
  }

  /** From now on everyone gets the winner, or else the control. */
  end(name: string, winner?: string | null, control: ChangeControl = {}): Promise<Experiment> {
    return this.#withRegistry((registry) => {
      validate(EXPERIMENT_INPUTS.end, { name, winner }, "experiment");
      return registry.change(
        name,
        withAuthorship(control, (experiment, time) => ended(experiment, winner, time)),
      );
    });
  }

  /** Deletes the definition. The exposures stay, as all events do. */
  remove(name: string): Promise<Experiment> {
    return this.#withRegistry((registry) => registry.remove(nameIn(name)));
  }

  /**
   * A person's arm, which stays the same on all their ids. When it resolves, a new person's exposure is on disk.
   * If the experiment has a `unit`, it is the arm of the `key`, whoever asks.
   *
   * @example
   * const { arm } = await project.experiments.assign({ experiment: "new-checkout", userId: "ann" });
   */
  assign(request: AssignRequest): Promise<Assignment> {
    return this.handle.using(({ store }) => {
      const given = validate(EXPERIMENT_INPUTS.assign, request, "request");
      const ids = readPersonIds(given.userId, given.anonymousId);
      const [key, groupId] = [given.key, given.groupId].map(readId);
      if (ownerOf(ids) === null && (key ?? groupId) === null) throw noIdError();
      return ExperimentRegistry.of(store).assign(given.experiment, { ids, key, groupId, isDryRun: given.dryRun });
    });
  }

  /** The arm of someone who must not be enrolled, such as a crawler: the winner, or else the control. */
  defaultArm(name: string): Promise<Assignment> {
    return this.#withRegistry((registry) => registry.defaultArm(nameIn(name)));
  }

  /** Works out a running bandit's weights again, as the server does on its schedule. */
  update(name: string, { signal }: CallControl = {}): Promise<BanditUpdate> {
    return this.#withRegistry(async (registry, { store, engine, timezone }) => {
      const before = await registry.get(nameIn(name));
      if (before.mode !== "bandit")
        throw new FootfallError("not_a_bandit", `The experiment ${quoted(name)} is a split, whose weights you set.`);
      if (before.status !== "running") refuseStep(before, "be updated");
      const calendar = new Calendar(timezone);
      const { bandit } = questionsAbout(before, (time) => calendar.dateOf(time));
      const glossary = await currentGlossary(store.catalog);
      const since = weightsSince(before);
      const joined = await store.catalog.read((snapshot) => countJoined(snapshot, before, since, glossary), signal);
      const settings = { ...this.handle.info(), glossary, usesRollups: true, signal };
      const askBandit = () => ask(bandit, engine, settings) as Promise<BanditAnswer>;
      const next = await nextWeights(before, joined, askBandit, glossary.nounsOf(before.unit ?? undefined));
      let skipped = typeof next === "string" ? next : null;
      const experiment = await registry.change(name, (present, time) => {
        if (typeof next === "string") return present;
        if (present === before) return weighted(present, next, "bandit", time);
        skipped = "The experiment was changed while its weights were worked out.";
        return present;
      });
      return { experiment, skipped };
    });
  }

  /** @internal The running bandits, for a schedule. */
  bandits(): Promise<{ name: string; changedAt: number; gapMs: number }[]> {
    return this.#withRegistry(async (registry) =>
      (await registry.list())
        .filter(({ mode, status }) => mode === "bandit" && status === "running")
        .map((bandit) => ({ name: bandit.name, changedAt: weightsSince(bandit), gapMs: updateGapMs(bandit) })),
    );
  }

  /** @internal Stores an experiment together with its history, in place of any of that name. */
  restore(experiment: Experiment): Promise<Experiment> {
    return this.#withRegistry(async (registry) => {
      const isListed = (await registry.list()).some(({ name }) => name === experiment.name);
      return isListed ? registry.change(experiment.name, () => experiment) : registry.add(experiment);
    });
  }

  /** Callers get a copy, so that they cannot change what the registry assigns by. */
  #withRegistry<T>(work: (registry: ExperimentRegistry, open: ProjectInUse) => Promise<T>): Promise<T> {
    return this.handle.using(async (open) => structuredClone(await work(ExperimentRegistry.of(open.store), open)));
  }
}
