import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { View } from "../views/follower.ts";
import { type Base, emptyBase, fileNamesOf, hasRows, readBase } from "./base.ts";
import { type IndexContext, PersonIndex } from "./person-index.ts";
import { SOURCE_NAMES, SOURCES, type SourceName } from "./sources.ts";

export const COMPUTED_FOLDER = "computed";

/** Anything else in the folder is from another version. */
const FOLDERS = [...SOURCE_NAMES, COMPUTED_FOLDER];

/** A project's `index/`, and the indexes that are loaded from it. */
export class IndexFolder {
  readonly #path: string;
  readonly #context: IndexContext;
  readonly #loaded = new Map<SourceName, PersonIndex>();

  constructor(path: string, context: IndexContext) {
    this.#path = path;
    this.#context = context;
  }

  get loaded(): ReadonlyMap<SourceName, PersonIndex> {
    return this.#loaded;
  }

  stored(name: SourceName): Base | undefined {
    return readBase(join(this.#path, name), this.#context.workers.blocks);
  }

  /** It starts empty if nothing is stored, or only a later commit than the view's. */
  async load(name: SourceName, view: View): Promise<PersonIndex> {
    const stored = this.stored(name);
    const fitting = stored && stored.state.revision <= view.state.revision ? stored : undefined;
    await this.deleteStrays(FOLDERS.filter((other) => other !== name || fitting));
    const base = fitting ?? emptyBase(view, this.#context.workers.blocks);
    const index = new PersonIndex(SOURCES[name], join(this.#path, name), base, this.#context);
    this.#loaded.set(name, index);
    if (hasRows(base)) await index.deleteOldFiles();
    return index;
  }

  async unload(name: SourceName): Promise<void> {
    const index = this.#loaded.get(name);
    this.#loaded.delete(name);
    await index?.close();
  }

  async discard(name: SourceName): Promise<void> {
    await this.unload(name);
    await rm(join(this.#path, name), { recursive: true, force: true });
  }

  /** No file may be replaced meanwhile. */
  async findDamaged(name: SourceName): Promise<string[]> {
    const base = this.stored(name);
    const paths = base ? fileNamesOf(base).map((file) => join(this.#path, name, file)) : [];
    return paths.length === 0 ? [] : this.#context.workers.runOnAny("findDamaged", paths);
  }

  async deleteStrays(kept: readonly string[] = FOLDERS): Promise<void> {
    for (const entry of await readdir(this.#path).catch(() => []))
      if (!kept.includes(entry)) await rm(join(this.#path, entry), { recursive: true, force: true });
  }
}
