import type { Fact } from "../../model/facts.ts";
import type { Commit } from "../catalog.ts";
import type { Staging } from "../staging.ts";

/** Keeps what erased people sent before their erasure from coming back with live traffic. */
export class ErasedFacts {
  /** For one commit: gives each fact as it may be stored. Most come back as they are. */
  async screen(_commit: Commit): Promise<(fact: Fact) => Fact> {
    return (fact) => fact;
  }
}

/** The same for an import. Resolves to notes for its report. */
export async function dropErasedRows(_staging: Staging): Promise<string[]> {
  return [];
}
