import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import type { State, Watermark } from "../../../store/snapshot.ts";
import { EXTRA_SECTIONS, type Part, partPath, sectionCount } from "./parts.ts";
import { readSection } from "./section-file.ts";

/** What sets a delta apart from the base under it. */
export interface Changes {
  readonly since: Watermark;
  /** People of the base who have since lost an id, or moved to another slot. Their rows in the base are void. */
  readonly staleSlots: Uint32Array;
  /** The ids of those people. The delta holds all their rows. */
  readonly staleIds: Uint32Array;
}

/**
 * A folder of index files that all show the same facts and the same people. Each file is built when a question
 * first needs it, and never changes. A base holds every row up to `state`; a delta holds what its base lacks.
 */
export class Layer {
  readonly path: string;
  readonly state: State;
  /** The slot of each id. */
  readonly slots: Uint32Array;
  readonly changes: Changes | null;
  readonly #built = new Set<string>();
  readonly #builds = pLimit(1);

  constructor(path: string, state: State, slots: Uint32Array, changes: Changes | null = null) {
    this.path = path;
    this.state = state;
    this.slots = slots;
    this.changes = changes;
  }

  /** Has `build` make the parts that are missing. It gets those of one list at a time, which share a sort. */
  async require(parts: readonly Part[], build: (parts: Part[]) => Promise<void>): Promise<void> {
    const byList = new Map<string, Map<string, Part>>();
    for (const part of parts.filter((candidate) => !this.#has(candidate))) {
      const list = JSON.stringify(part.list);
      byList.set(list, (byList.get(list) ?? new Map()).set(partPath(this.path, part), part));
    }
    for (const wanted of byList.values()) {
      await this.#builds(async () => {
        const missing = [...wanted.values()].filter((part) => !this.#has(part));
        if (missing.length > 0) await build(missing);
      });
    }
  }

  /** The parts that questions have needed so far, in this process or an earlier one. */
  async builtParts(blocks: number): Promise<Part[]> {
    const files = await readdir(this.path).catch(() => []);
    return files.flatMap((file) => {
      if (!/\.(times|codes|numbers)$/.test(file)) return [];
      try {
        const bytes = readSection(join(this.path, file), sectionCount(blocks), blocks + EXTRA_SECTIONS.part);
        return JSON.parse(Buffer.from(bytes).toString());
      } catch {
        // A damaged file is simply not carried over.
        return [];
      }
    });
  }

  #has(part: Part): boolean {
    const path = partPath(this.path, part);
    if (!this.#built.has(path) && existsSync(path)) this.#built.add(path);
    return this.#built.has(path);
  }
}

export function changesSince(base: Layer, slots: Uint32Array): Changes {
  const before = base.slots;
  const isStale = new Uint8Array(before.length);
  for (let id = 1; id < before.length; id++) if (slots[id] !== before[id]) isStale[before[id]] = 1;
  const staleIds: number[] = [];
  for (let id = 1; id < before.length; id++) if (isStale[before[id]] === 1) staleIds.push(id);
  return {
    since: base.state,
    staleSlots: Uint32Array.from(staleIds.filter((id) => before[id] === id)),
    staleIds: Uint32Array.from(staleIds),
  };
}
