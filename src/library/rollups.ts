import { storedNames } from "../engines/readers/stored-names.ts";
import type { RollupStatus } from "../engines/rollups/rollups.ts";
import type { ChangeControl } from "../model/authorship.ts";
import { validate } from "../model/validation.ts";
import { type RollupInput, rollupSchema } from "../query/rollup.ts";
import type { Warning } from "../query/warning.ts";
import { unknownNames } from "../query/warnings/unknown-names.ts";
import { type CallControl, type ProjectInUse, ProjectMethods } from "./runtime/project-handle.ts";

/** `warnings` point out the names that the project lacks. */
export type ListedRollup = RollupStatus & { readonly warnings: readonly Warning[] };

/** What a project keeps pre-aggregated. Trends use a rollup by themselves. */
export class ProjectRollups extends ProjectMethods {
  list(): Promise<ListedRollup[]> {
    return this.handle.using(listed);
  }

  /** Declares one, or replaces that of the same name, and fills it in from history. If that is stopped, upkeep does it. */
  add(rollup: RollupInput, { signal, by }: CallControl & ChangeControl = {}): Promise<ListedRollup[]> {
    return this.handle.using(async (open) => {
      const { rollups } = open.engine;
      await rollups.define(validate(rollupSchema, rollup, "rollup"), { by });
      await rollups.refresh(open.timezone, signal);
      return listed(open);
    });
  }

  remove(name: string): Promise<ListedRollup[]> {
    return this.handle.using(async (open) => {
      const { rollups } = open.engine;
      await rollups.remove(name);
      await rollups.refresh(open.timezone);
      return listed(open);
    });
  }
}

async function listed({ store, engine, timezone }: ProjectInUse): Promise<ListedRollup[]> {
  const known = await storedNames(store.catalog);
  const all: ListedRollup[] = [];
  for (const rollup of await engine.rollups.list(timezone)) {
    const { events = [], dimensions, sums, distinct } = rollup;
    const properties = [...dimensions, ...sums, ...distinct].map((property) => ({ property, scope: "event" as const }));
    all.push({ ...rollup, warnings: await unknownNames(events, properties, known) });
  }
  return all;
}
