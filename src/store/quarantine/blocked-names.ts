import type { Staging } from "../staging.ts";

/** Resolves to notes for the import's report. */
export async function dropBlockedRows(_staging: Staging): Promise<string[]> {
  return [];
}
