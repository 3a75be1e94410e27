import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import sql, { raw, type Sql } from "sql-template-tag";
import { watchProgress } from "../../store/watch-progress.ts";
import { Condenser } from "../exports/condenser.ts";
import type { Job } from "./job.ts";
import type { ImportProgress } from "./report.ts";
import { Spellings } from "./spellings.ts";
import { UnpackLimit } from "./unpacking.ts";

type Shared = Pick<Job, "options" | "staging" | "signal" | "timezone" | "settings" | "warn">;
type Own = Pick<Job, "name" | "partition"> & Partial<Pick<Job, "options" | "unpackLimit" | "isUnpacked">>;

/** Where one import works. It gives each file its job, and clears away what that leaves. */
export class Desk {
  readonly shared: Shared;
  readonly condenser: Condenser;
  readonly #spellings: Spellings;
  readonly #startedAt = Date.now();
  readonly #scratchPath: string;
  readonly #onProgress: ((progress: ImportProgress) => void) | undefined;
  readonly #files: string[] = [];
  readonly #tables: Sql[] = [];

  constructor(shared: Shared, scratchPath: string, onProgress?: (progress: ImportProgress) => void) {
    this.shared = shared;
    this.condenser = new Condenser(shared.staging);
    this.#spellings = new Spellings(shared.staging.db);
    this.#scratchPath = scratchPath;
    this.#onProgress = onProgress;
  }

  jobFor({
    name,
    partition,
    isUnpacked,
    options = this.shared.options,
    unpackLimit = new UnpackLimit(name),
  }: Own): Job {
    const { staging, signal } = this.shared;
    const report = (phase: string, share?: number): void => this.#onProgress?.({ phase, file: name, share });
    return {
      ...this.shared,
      ...{ name, partition, isUnpacked, options, unpackLimit },
      condenser: this.condenser,
      spellings: this.#spellings,
      startedAt: this.#startedAt,
      scratchFile: () => this.#files[this.#files.push(join(this.#scratchPath, randomUUID())) - 1],
      scratchTable: () => this.#tables[this.#tables.push(raw(`file_table_${this.#tables.length}`)) - 1],
      watch: (phase, statement) => watchProgress(staging.db, statement, (share) => report(phase, share)),
      progress(phase, share) {
        signal?.throwIfAborted();
        report(phase, share);
      },
    };
  }

  /** After each file. A table's own files stay, since a message about one of its rows may read them again. */
  async clear(): Promise<void> {
    const { staging } = this.shared;
    for (const table of this.#tables.splice(0)) await staging.db.run(sql`drop table if exists ${table}`);
    if (!staging.hasTables) for (const path of this.#files.splice(0)) await rm(path, { force: true });
  }
}
