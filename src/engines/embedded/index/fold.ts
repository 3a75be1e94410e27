import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { grown } from "../../../model/typed-arrays.ts";
import { readPropertyNames } from "../../readers/stored-names.ts";
import { joinSpans } from "../blocks/keys.ts";
import { codesIn, OWN_COLUMNS } from "../blocks/rows.ts";
import { type Spill, sortingBytes } from "../blocks/spill.ts";
import { markCodes } from "../blocks/upkeep.ts";
import type { SharedTexts } from "../scan/job.ts";
import type { View } from "../views/follower.ts";
import { type Base, type StoredColumn, writeBase, writeTexts } from "./base.ts";
import type { PersonIndex } from "./person-index.ts";
import type { PropertyColumn } from "./property-column.ts";
import { READING_SHARE } from "./read-rows.ts";

// The caller of each of these holds `rewrites`.

const PROGRESS_MS = 100;

/** Writes the blocks that the log, the removals or the spilled rows touch. Commits and questions go on meanwhile. */
export async function fold(index: PersonIndex, spill?: Spill): Promise<void> {
  const { folder, log, keySpans, removals, files, state, foldedAt, stop } = index;
  const { workers, pageRows, cacheBytes } = index.context;
  const [ids, names, filing] = [index.propertyIds, index.names.copy(), index.filing.copy(state.idCount)];
  const rows = log.rows(ids, foldedAt);
  const columns = Array.from(index.columns.values(), (column) => {
    const { pending, pendingInLog } = column;
    return { column, pendingInLog, pending: joinSpans(pending, pendingInLog) };
  });

  await mkdir(folder, { recursive: true });
  const job = { files, ids: [...OWN_COLUMNS, ...ids], spill, pageRows, names: names.list.length };
  const report = (share: number): void => {
    if (spill) index.progress = { property: null, share: READING_SHARE + (1 - READING_SHARE) * share };
  };
  const atOnce = spill && Math.max(1, Math.floor(cacheBytes / sortingBytes(spill)));
  const written = await countingBlocks(index, report, (done) =>
    workers.runOnAll("foldBlocks", { ...job, prefix: randomUUID().slice(-12), log: rows, stop, done }, atOnce),
  );
  const stems = written.flat().sort((a, b) => a.block - b.block);
  const base = { state, filing, names, keyParts: [...index.keys.parts], keys: keySpans };
  await replaceBase(index, { ...base, stems: stems.map(({ stem }) => stem) }, columns, () => {
    for (const { column, pending, pendingInLog } of columns) {
      column.pending = pending;
      if (column.pendingInLog === pendingInLog) column.pendingInLog = [];
    }
    index.removals = index.removals.slice(removals.length);
    index.foldedAt = rows.end;
    if (spill) index.dropCachedLists();
    // The part since the last fold stays, so that a list which was used since then need not be made again.
    log.dropBefore(spill ? rows.end : foldedAt);
  });
}

/** By a column's id, a 1 for each entry of its dictionary that a row of the base has. */
export interface UsedTexts {
  readonly base: Base;
  readonly marks: ReadonlyMap<string, Uint8Array>;
}

/** It reads every row's codes. Commits and questions go on meanwhile. */
export async function findUsedTexts({ base, columns, files, context }: PersonIndex): Promise<UsedTexts> {
  const marks = new Map<string, Uint8Array>();
  for (const { id, dictionary } of columns.values())
    if (dictionary) marks.set(id, new Uint8Array(new SharedArrayBuffer(dictionary.size)));
  if (marks.size > 0) await context.workers.runOnAll("markEntries", { files, marks });
  return { base, marks };
}

/** Forgets the texts and the names that no row has any more. The index is at the view, and nothing else may change it. */
export async function dropUnusedTexts(index: PersonIndex, view: View, found: UsedTexts): Promise<void> {
  await index.read(view.state, async ({ db }) => {
    for (const column of index.columns.values())
      if ((await readPropertyNames(db, "property", column.field.property)).length === 0) index.dropColumn(column);
  });
  const { marks } = found.base === index.base ? found : await findUsedTexts(index);
  for (const column of index.columns.values()) {
    if (!column.dictionary) continue;
    const isUsed = grown(marks.get(column.id) ?? new Uint8Array(0), column.dictionary.size);
    markCodes(codesIn(index.log.rows([column.id], index.foldedAt), column.id), isUsed);
    column.keepTexts(isUsed);
  }
  index.names.keepOnly(new Set(view.eventNames));
  const current = index.names.copy().list;
  const list = index.base.names.list.map((_, place) => current[place]);
  const columns = Array.from(index.columns.values(), (column) => ({ column, pending: column.pending }));
  await replaceBase(index, { ...index.base, names: { ...index.base.names, list } }, columns, () => {});
}

/** Saves the base with these columns. `install` runs in the turn in which the index takes it. */
export async function replaceBase(
  index: PersonIndex,
  base: Omit<Base, "columns">,
  columns: readonly (Pick<StoredColumn, "pending"> & { column: PropertyColumn; id?: string })[],
  install: () => void,
): Promise<void> {
  const { folder, context } = index;
  const stored: StoredColumn[] = [];
  const saved = new Set(index.base.columns.map(({ textsFile }) => textsFile));
  await mkdir(folder, { recursive: true });
  for (const { column, pending, id = column.id } of columns) {
    const { texts, field, usedAt } = column;
    const textsFile = texts ? fileNameOf(texts) : null;
    if (texts && !saved.has(textsFile)) await writeTexts(folder, fileNameOf(texts), texts, context.workers);
    stored.push({ id, field, pending, usedAt, textsFile });
  }
  const whole = { ...base, columns: stored };
  await writeBase(folder, whole, context.workers);
  index.base = whole;
  install();
}

function fileNameOf({ id, ends }: SharedTexts): string {
  return `${id}-${ends.length - 1}.texts`;
}

/** The workers add 1 to `done` for each block. */
export async function countingBlocks<T>(
  { context }: PersonIndex,
  report: (share: number) => void,
  work: (done: Int32Array) => Promise<T>,
): Promise<T> {
  const done = new Int32Array(new SharedArrayBuffer(4));
  const timer = setInterval(() => report(Atomics.load(done, 0) / context.workers.blocks), PROGRESS_MS);
  try {
    return await work(done);
  } finally {
    clearInterval(timer);
  }
}
