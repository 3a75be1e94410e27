import { availableParallelism } from "node:os";
import * as z from "zod";
import { DAY_MS, MINUTE_MS } from "../../model/duration.ts";
import { validate } from "../../model/validation.ts";
import { machineBytes } from "../../store/duckdb/shared-database.ts";

/** How much of the machine a data folder may use. No answer that is given depends on these. */
export interface FolderOptions {
  /** Worker threads for questions, and threads for imports. Default: one for each core. */
  readonly threads?: number;
  /** The budget for index blocks and property columns in memory. Default: a quarter of the memory. */
  readonly cacheBytes?: number;
  /** A question that runs longer is refused. Default: ten minutes. */
  readonly questionMs?: number;
  /** A question whose groups, distinct values and durations take more on one thread is refused. Default: an eighth of the memory. */
  readonly questionBytes?: number;
  readonly tuning?: {
    /** How many parts people are split into. */
    readonly blocks?: number;
    /** The size that event files are merged up to. */
    readonly segmentRows?: number;
    /** The least size at which the index's log is folded into its files. */
    readonly foldRows?: number;
    /** About how many rows of the index are read at a time. */
    readonly pageRows?: number;
    /** What all projects' catalogs, imports and index builds may use before they spill to disk. Default: a quarter of the memory. */
    readonly sqlMemoryBytes?: number;
    /** A project that gets no call for so long is closed. Default: ten minutes. */
    readonly idleMs?: number;
  };
}

const positive = z.int().min(1);
const quarterOfMemory = (): number => Math.floor(machineBytes() / 4);

const settingsSchema = z.strictObject({
  threads: positive.max(1_024).default(availableParallelism),
  cacheBytes: z.number().min(0).default(quarterOfMemory),
  questionMs: positive.max(7 * DAY_MS).default(10 * MINUTE_MS),
  questionBytes: positive.default(() => Math.floor(quarterOfMemory() / 2)),
  tuning: z
    .strictObject({
      blocks: positive
        .max(4_096)
        .refine((count) => (count & (count - 1)) === 0, "expected a power of two.")
        .default(64),
      segmentRows: positive.default(5_000_000),
      foldRows: z.number().min(0).default(100_000),
      pageRows: positive.default(16_384),
      sqlMemoryBytes: positive.default(quarterOfMemory),
      idleMs: positive.max(7 * DAY_MS).default(10 * MINUTE_MS),
    })
    .transform(({ segmentRows, ...rest }) => ({ ...rest, eventFileRows: segmentRows }))
    .prefault({}),
});

export type Settings = z.output<typeof settingsSchema>;

export function resolveSettings(options: FolderOptions): Settings {
  return validate(settingsSchema, options, "options");
}
