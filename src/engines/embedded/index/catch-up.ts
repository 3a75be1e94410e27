import sql, { join } from "sql-template-tag";
import { FootfallError } from "../../../model/errors.ts";
import { overlaps } from "../../../store/catalog/event-file-folder.ts";
import { reachesPast } from "../../../store/catalog/snapshot.ts";
import { haveSameFacts, LIVE_BATCH, type State, within } from "../../../store/catalog/state.ts";
import { integer } from "../../../store/duckdb/database.ts";
import { hasLostOnlyEvents, type Removed, removedRowsSince } from "../../../store/removal/epochs.ts";
import type { Removal } from "../blocks/block-files.ts";
import { NO_SLOT } from "../blocks/changes.ts";
import { joinSpans, type KeySpan, spansOf } from "../blocks/keys.ts";
import {
  ACTOR,
  blockOf,
  type Column,
  type Columns,
  codesIn,
  KEY,
  NAME,
  newColumn,
  numbersIn,
  OWN_COLUMNS,
  TIME,
} from "../blocks/rows.ts";
import type { Contents } from "../scan/job.ts";
import type { Step, View } from "../views/follower.ts";
import type { Moves } from "./filing.ts";
import { fold } from "./fold.ts";
import type { PersonIndex } from "./person-index.ts";
import { type RowsRead, type RowsWanted, withStoredRows } from "./read-rows.ts";
import type { LiveRow } from "./sources.ts";

// Brings an index to a later commit. The calls must not overlap. Each reads what it needs first, and then changes the
// index in one go, so a fold can begin at any moment.

/** The rows of the people who move would not fit the log, so the index must start afresh. */
export const INDEX_OUTGROWN = "index_outgrown";

/** The next questions make their lists again, and a fold would take half their time. */
const REST_AFTER_REMOVAL_MS = 30_000;
const NOTHING_REMOVED: Removed = { batches: [], ids: [], times: [] };

/** Takes in the next commits, from memory. */
export function follow(index: PersonIndex, steps: readonly Step[]): Promise<void> {
  const { state } = steps[steps.length - 1];
  const moves = new Map(steps.flatMap((step) => step.moves).map(({ id, slot }) => [id, slot]));
  return movePeople(index, { moves, state }, () => {
    appendLive(
      index,
      steps.flatMap(({ rows }) => rows.flatMap(index.source.liveRows)),
    );
  });
}

/** Reads what has changed from the store. Resolves to `false`, with nothing changed, if the index must start afresh. */
export async function catchUp(index: PersonIndex, view: View): Promise<boolean> {
  const [before, { state, slots }] = [index.state, view];
  if (haveSameFacts(before, state)) {
    index.filing.apply(new Map(), state.idCount);
    index.state = state;
    return true;
  }
  const removed = before.epoch === state.epoch ? NOTHING_REMOVED : await readRemoved(index, state);
  if (!removed) return false;

  const moves = index.filing.movesTo(slots);
  for (const id of removed.ids) moves.set(id, NO_SLOT);
  const movedRows = (moves.size * state.rowCount) / (state.idCount || 1);
  // They would all be in the log at once.
  if (movedRows > index.roomInLog) return false;

  const { batches, times } = removed;
  const parts = index.keys.parts.flatMap(([batch], part) => (batches.includes(batch) ? part : []));
  const removal = parts.length + times.length > 0 ? { parts, times } : undefined;
  const newNames = index.names.codesForNew(index.names.hasAll ? view.eventNames : []);
  const change = { moves, state, slots, removal };
  const hasNewRows = times.length > 0 || before.lastSeq < state.lastSeq || before.lastImport < state.lastImport;
  if (!hasNewRows || index.names.codes.size + newNames.size === 0)
    await movePeople(index, change, () => index.names.add(newNames.keys()));
  else {
    const inTimes = times.map(({ start, end }) => sql`(time >= ${integer(start)} and time < ${integer(end)})`);
    const wanted: RowsWanted = {
      codes: new Map([...index.names.codes, ...newNames]),
      condition: sql`(${join([sql`not ${within(before)}`, ...inTimes], " or ")})`,
      isIn: (eventFile) => reachesPast(eventFile, before) || times.some((range) => overlaps(eventFile, range)),
      mostInMemory: Math.min(index.foldRows, index.roomInLog),
    };
    await addStoredRows(index, view, wanted, change, () => index.names.add(newNames.keys()));
  }
  if (before.epoch !== state.epoch) index.refused.clear();
  return true;
}

/** What the index has lost up to a state of a later epoch; `null` if that is not known. */
function readRemoved(index: PersonIndex, state: State): Promise<Removed | null> {
  return index.read(state, async ({ db }) => {
    if (index.source.hasRemovalLog) return removedRowsSince(db, index.state);
    return (await hasLostOnlyEvents(db, index.state)) ? NOTHING_REMOVED : null;
  });
}

/** Adds the rows of the names that it lacks. The index must be at the view. */
export async function addNames(index: PersonIndex, view: View, { names, allNames = false }: Contents): Promise<void> {
  const codes = index.names.codesForNew(allNames ? view.eventNames : names);
  const noteNames = (): void => {
    index.names.add(codes.keys());
    index.names.hasAll ||= allNames;
  };
  if (codes.size === 0) return noteNames();
  // Such rows are worth keeping on disk sooner than new ones, as finding them again means reading every file.
  const wanted = { codes, condition: sql`true`, isIn: () => true, mostInMemory: index.context.foldRows };
  await addStoredRows(index, view, wanted, { moves: new Map(), state: index.state }, noteNames);
}

interface Change {
  readonly state: State;
  readonly moves: Moves;
  /** Of every id, where the moves have only those that have rows. */
  readonly slots?: Uint32Array;
  readonly removal?: Removal | undefined;
}

function addStoredRows(
  index: PersonIndex,
  view: View,
  wanted: RowsWanted,
  change: Change,
  noteNames: () => void,
): Promise<void> {
  return withStoredRows(index, view, wanted, ({ batches, spill, keys, hasRows }: RowsRead) => {
    const apply = (): Promise<void> =>
      movePeople(index, change, () => {
        noteNames();
        index.filing.noteRows(hasRows);
        for (const batch of batches) index.log.append(batch);
        noteKeys(index, keys);
        for (const column of index.columns.values()) column.pendingInLog = joinSpans(column.pendingInLog, keys);
      });
    return spill ? index.rewriting(() => apply().then(() => fold(index, spill))) : apply();
  });
}

/**
 * Applies the change, and runs `addRows` in the same turn. A person who is joined, split or erased moves once: their
 * slot is cleared, and each of their rows goes to the log again, under the slot that its id has now.
 */
async function movePeople(index: PersonIndex, change: Change, addRows: () => void): Promise<void> {
  const { state, moves, slots, removal } = change;
  const { log, filing } = index;
  const left = filing.slotsLeftBy(moves);
  let stored: Columns[] = [];
  // A fold or a fill that ends meanwhile changes what the files have.
  for (let base: unknown; left.length > 0 && base !== index.base; ) {
    base = index.base;
    stored = await readStored(index, log.rowsOf(left, index.foldedAt).uncleared, removal);
  }

  if (removal) {
    log.remove(removal);
    index.removals = [...index.removals, removal];
    index.dropCachedLists();
    index.restsUntil = performance.now() + REST_AFTER_REMOVAL_MS;
  }
  filing.apply(moves, state.idCount, slots);
  if (left.length > 0) {
    const logged = log.rowsOf(left, index.foldedAt).columns;
    log.clear(left);
    for (const columns of [...stored, logged]) {
      const slots = filing.file(codesIn({ columns }, ACTOR));
      if (slots.some((slot) => slot !== NO_SLOT)) log.append({ slots, columns });
    }
  }
  index.state = state;
  addRows();
}

async function readStored(index: PersonIndex, slots: Uint32Array, removal: Removal | undefined): Promise<Columns[]> {
  const { state, stems } = index.base;
  const stored = slots.filter((slot) => slot <= state.idCount && stems[blockOf(slot, stems.length)] !== null);
  if (stored.length === 0) return [];
  const pinned = index.pin();
  try {
    const files = { ...index.files, removals: [...index.files.removals, ...(removal ? [removal] : [])] };
    const ids = [...OWN_COLUMNS, ...index.storedIds];
    const { workers } = index.context;
    const found = await workers.runOnAll("readPeople", { files, slots: stored, ids, mostRows: index.roomInLog });
    if (found.includes(undefined))
      throw new FootfallError(INDEX_OUTGROWN, "Too many events moved at once.", { kind: "busy" });
    return found.flatMap((pages) => pages ?? []);
  } finally {
    pinned.release();
  }
}

function appendLive(index: PersonIndex, all: readonly LiveRow[]): void {
  const { names, keys } = index;
  if (names.hasAll) names.add(all.map(({ name }) => name));
  const rows = all.filter(({ name }) => names.codes.has(name));
  if (rows.length === 0) return;
  const columns = new Map<string, Column>();
  const addColumn = (id: string, cellOf: (row: LiveRow) => number): void => {
    const column = newColumn(id, rows.length);
    for (let i = 0; i < rows.length; i++) column[i] = cellOf(rows[i]);
    columns.set(id, column);
  };
  addColumn(TIME, ({ time }) => time);
  addColumn(NAME, ({ name }) => names.codes.get(name) as number);
  addColumn(ACTOR, ({ actor }) => actor);
  addColumn(KEY, ({ seq }) => seq);
  keys.keysOf(new Int32Array(rows.length).fill(LIVE_BATCH), numbersIn({ columns }, KEY));
  for (const column of index.columns.values()) {
    const { property, isSource } = column.field;
    addColumn(column.id, ({ properties, source }) => column.cellOf(isSource ? source : properties.get(property)));
    if (column.textBytes > index.context.mostTextBytes) index.dropColumn(column);
  }
  index.log.append({ slots: index.filing.file(codesIn({ columns }, ACTOR)), columns });
  noteKeys(index, spansOf(numbersIn({ columns }, KEY)));
}

function noteKeys(index: PersonIndex, keys: readonly KeySpan[]): void {
  index.keySpans = joinSpans(index.keySpans, keys);
}
