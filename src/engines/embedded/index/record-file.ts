import { mkdir, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { readSections } from "../blocks/section-file.ts";
import type { WorkerPool } from "../worker-pool.ts";

// An index file that is replaced as a whole: some JSON, and then some arrays.

export async function saveRecord(
  path: string,
  head: object,
  arrays: readonly ArrayBufferView[],
  workers: WorkerPool,
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const sections = [new TextEncoder().encode(JSON.stringify(head)), ...arrays];
  await workers.runOnAny("writeSections", { path: `${path}.draft`, sections });
  await rename(`${path}.draft`, path);
}

/** It is only a cache, so a damaged one counts as none. */
export function readRecord<Head>(path: string): { head: Head; arrays: Uint8Array[] } | undefined {
  try {
    const [json, ...arrays] = readSections(path);
    return { head: JSON.parse(Buffer.from(json).toString()), arrays };
  } catch {
    return undefined;
  }
}

export function wordsOf({ buffer }: Uint8Array): Uint32Array {
  return new Uint32Array(buffer);
}
