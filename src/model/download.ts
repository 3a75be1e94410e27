import type { Readable } from "node:stream";

/** A JSON file that may be too large to hold in memory. Read `body` to its end, or destroy it. */
export interface Download<Summary = unknown> {
  /** A few facts about the file. It is short enough for an HTTP header. */
  readonly summary: Summary;
  readonly bytes: number;
  readonly body: Readable;
}
