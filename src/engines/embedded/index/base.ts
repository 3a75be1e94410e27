import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { PackedTexts } from "../../../identity/numbering.ts";
import type { State } from "../../../store/catalog/state.ts";
import { blockFileNames } from "../blocks/block-files.ts";
import type { KeyPart, KeySpan } from "../blocks/keys.ts";
import { readSections } from "../blocks/section-file.ts";
import type { Field } from "../scan/job.ts";
import type { View } from "../views/follower.ts";
import type { WorkerPool } from "../worker-pool.ts";
import type { StoredNames } from "./name-codes.ts";
import { readRecord, saveRecord, wordsOf } from "./record-file.ts";

/** Raise it whenever the files change their layout or meaning. An index of another version is built anew. */
const INDEX_VERSION = 3;
const MANIFEST = "base";

/** What an index has on disk: the rows up to one commit, under the slots that people had then. It never changes. */
export interface Base {
  readonly state: State;
  readonly filing: { readonly slots: Uint32Array; readonly hasRows: Uint8Array };
  readonly names: StoredNames;
  readonly keyParts: readonly KeyPart[];
  /** They cover every row. */
  readonly keys: readonly KeySpan[];
  readonly stems: readonly (string | null)[];
  readonly columns: readonly StoredColumn[];
}

export interface StoredColumn {
  readonly id: string;
  readonly field: Field;
  readonly pending: readonly KeySpan[];
  readonly usedAt: number;
  readonly textsFile: string | null;
}

export function emptyBase({ state, slots }: View, blocks: number): Base {
  const [filing, stems] = [{ slots, hasRows: new Uint8Array(slots.length) }, new Array(blocks).fill(null)];
  return { state, filing, names: { list: [], hasAll: false }, keyParts: [], keys: [], stems, columns: [] };
}

export function hasRows({ stems }: Base): boolean {
  return stems.some((stem) => stem !== null);
}

export function fileNamesOf(base: Base): string[] {
  const ids = base.columns.map(({ id }) => id);
  return [
    ...base.stems.flatMap((stem) => (stem === null ? [] : blockFileNames(stem, ids))),
    ...base.columns.flatMap(({ textsFile }) => textsFile ?? []),
  ];
}

/** `undefined` if there is none that fits. */
export function readBase(folder: string, blocks: number): Base | undefined {
  const record = readRecord<Omit<Base, "filing"> & { version: number }>(join(folder, MANIFEST));
  if (record?.head.version !== INDEX_VERSION || record.head.stems.length !== blocks) return undefined;
  const [slots, hasRows] = record.arrays;
  return { ...record.head, filing: { slots: wordsOf(slots), hasRows } };
}

/** Its other files must be there already. */
export function writeBase(folder: string, { filing, ...base }: Base, workers: WorkerPool): Promise<void> {
  const head = { ...base, version: INDEX_VERSION };
  return saveRecord(join(folder, MANIFEST), head, [filing.slots, filing.hasRows], workers);
}

export function readTexts(folder: string, file: string): PackedTexts {
  const [ends, bytes] = readSections(join(folder, file));
  return { ends: wordsOf(ends), bytes };
}

export function writeTexts(folder: string, file: string, texts: PackedTexts, workers: WorkerPool): Promise<void> {
  return workers.runOnAny("writeSections", { path: join(folder, file), sections: [texts.ends, texts.bytes] });
}

/** Deletes every file that none of these has. No file may be being written. */
export async function deleteOtherFiles(folder: string, bases: readonly Base[]): Promise<void> {
  const kept = new Set([MANIFEST, ...bases.flatMap(fileNamesOf)]);
  for (const file of await readdir(folder).catch(() => []))
    if (!kept.has(file)) await rm(join(folder, file), { recursive: true, force: true });
}
