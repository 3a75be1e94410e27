import type { Engine } from "../query/engine.ts";
import type { Listings } from "./readers/listings.ts";
import type { Rollups } from "./rollups/rollups.ts";

/** An engine as the library uses it. Each optional member is upkeep that only some engines need. */
export interface ProjectEngine extends Engine {
  readonly rollups: Rollups;
  readonly listings: Listings;
  readonly index?: IndexUpkeep;
  /** Lets questions see all that was stored before the call. A `graceMs` of 0 leaves no replaced file. */
  publish?(timezone: string, signal?: AbortSignal, graceMs?: number): Promise<void>;
  close(): Promise<void>;
}

export interface IndexUpkeep {
  status(): IndexStatus;
  /** Indexes what questions are likely to need. */
  buildAhead(signal?: AbortSignal): Promise<void>;
  /** Writes to disk what the index has only in memory. */
  fold(): Promise<void>;
  /** Clears the erased people, or the expired events, out of its files. */
  wipe(isOnlyEvents: boolean): Promise<void>;
  /** Resolves to its damaged files. If there are any, the next question builds the index again. */
  verify(): Promise<string[]>;
}

export interface IndexStatus {
  /** What is being indexed now. Most questions that need it wait. */
  readonly building: IndexProgress | null;
  /** Whether a server has more to index ahead of need. */
  readonly isBehind: boolean;
}

export interface IndexProgress {
  /** The property that is being indexed, or `null` while it is the events themselves. */
  readonly property: string | null;
  /** How much of that is done, from 0 to 1. It is an estimate. */
  readonly share: number;
}
