import { readdir } from "node:fs/promises";
import type { Catalog } from "../catalog.ts";

/** By how the name starts. */
export const SET_ASIDE_KINDS: Readonly<Record<string, string>> = {
  "damaged-": "is what is left of a segment that was given up",
  "unlisted-": "is a segment that a lost commit wrote",
  "long-values.jsonl": "has the whole text of the person properties and rejects that an upgrade had to shorten",
};

/** The names of the files that were set aside in a project's folder. Nothing can search them, so an erasure deletes them whole. */
export async function listSetAside({ path }: Catalog): Promise<string[]> {
  return (await readdir(path))
    .filter((name) => Object.keys(SET_ASIDE_KINDS).some((start) => name.startsWith(start)))
    .sort();
}
