import { readdir } from "node:fs/promises";
import type { Catalog } from "../catalog.ts";

const SET_ASIDE = /^(damaged-|unlisted-|long-values\.jsonl$)/;

/** The names of the files that were set aside in a project's folder. Nothing can search them, so an erasure deletes them whole. */
export async function listSetAside({ path }: Catalog): Promise<string[]> {
  return (await readdir(path)).filter((name) => SET_ASIDE.test(name)).sort();
}
