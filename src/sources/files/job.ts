import type { Sql } from "sql-template-tag";
import type { StoreSettings } from "../../store/shared-database.ts";
import type { Staging } from "../../store/staging.ts";
import type { Condenser } from "../exports/condenser.ts";
import type { DayFence } from "./day-fence.ts";
import type { ImportOptions } from "./options.ts";
import type { Partition } from "./partitions.ts";
import type { Choice } from "./report.ts";
import type { Spellings } from "./spellings.ts";
import type { UnpackLimit } from "./unpacking.ts";

/** What the readers of one file have to work with. */
export interface Job {
  /** What messages call the file. */
  readonly name: string;
  readonly options: ImportOptions;
  /** Of times without an offset. */
  readonly timezone: string;
  readonly partition: Partition;
  /** Only in a backfill. */
  readonly fence?: DayFence;
  readonly startedAt: number;
  readonly staging: Staging;
  /** These two are shared by the files of an import. */
  readonly condenser: Condenser;
  readonly spellings: Spellings;
  /** Shared with the archive that the file came out of, if it did. */
  readonly unpackLimit: UnpackLimit;
  readonly isUnpacked?: boolean;
  readonly settings: StoreSettings;
  readonly signal: AbortSignal | undefined;
  /** A new path, which is removed when the import ends. */
  scratchFile(): string;
  /** A new name for a temporary table, which is dropped when this file is done. */
  scratchTable(): Sql;
  /** Reports the progress of a long statement on the staging connection. */
  watch<T>(phase: string, statement: () => Promise<T>): Promise<T>;
  /** Also throws once the import is cancelled. */
  progress(phase: string, share?: number): void;
  warn(message: string): void;
}

/** A file whose reading is decided, and of which nothing is staged yet. */
export interface Reading {
  readonly format: string;
  readonly choices: readonly Choice[];
  /** All that decides which facts the content gives, as JSON. It goes into the fingerprint, so keep it stable. */
  readonly recipe: unknown;
  /** Resolves to the number of rows. */
  stage(): Promise<number>;
}
