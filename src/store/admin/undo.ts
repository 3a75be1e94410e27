import sql, { join, raw, type Sql } from "sql-template-tag";
import { type Range, spanOf } from "../../model/calendar.ts";
import { FootfallError } from "../../model/errors.ts";
import { TRASH_DAYS } from "../../model/limits.ts";
import type { Catalog, Commit } from "../catalog/catalog.ts";
import type { Snapshot } from "../catalog/snapshot.ts";
import { type Connection, integer } from "../duckdb/database.ts";
import { seal } from "../event-files/sealing.ts";
import { prepareImpliedRows, type StoreImplied } from "../identity/vendor-people.ts";
import { countFacts, describeUndoLosses } from "../imports/describe.ts";
import { findSharedFiles, type ImportRecord, listImports } from "../imports/import-log.ts";
import { SharedRowTransfer } from "../overlap/transfer.ts";
import { IS_DISPLACED } from "../removal/displaced-events.ts";
import { noteRemoval, noteRemovalScope, recountRows } from "../removal/epochs.ts";
import { EventFileMoves, NOWHERE, placeOf, STORED } from "../removal/event-file-moves.ts";
import { admitUncoveredRepeats, findCoveredRepeats } from "../removal/uncovered-repeats.ts";
import type { Store } from "../store.ts";
import { type DeletionRecord, expireTrash, findDeletion, readDeletions } from "../trash/deletion-log.ts";
import { Restoration, type Restored } from "../trash/restoration.ts";
import { TRASHED_TABLE_NAMES } from "../trash/scope.ts";

export interface UndoOptions {
  /** Says what would go and what would come back, and changes nothing. */
  readonly dryRun?: boolean;
  /** Undoes it in spite of its `losses`. */
  readonly confirm?: boolean;
}

/** The counts are of what the import held, which the undo removes. */
export interface UndoneImport extends ImportRecord {
  readonly dryRun: boolean;
  /** Only for a backfill whose old rows were still in the trash. */
  readonly restored?: Restored;
  /** In words, how the project will differ from one that never had the import. */
  readonly losses: readonly string[];
  /** Whether there are any. */
  readonly needsConfirmation: boolean;
}

export interface UndoneDeletion extends DeletionRecord {
  readonly dryRun: boolean;
  readonly restored: Restored;
}

/** An import whose rows go, a deletion whose rows come back, or both for a backfill. */
interface Target {
  readonly importId: number | null;
  readonly deletionId: number | null;
}

const TABLES_WITH_BATCHES = [
  "fresh",
  "repeats",
  "vocabulary",
  "links",
  "stated_links",
  "merges",
  "profile_writes",
  "record_writes",
  "vendor_members",
  "vendor_snapshots",
  "rejects",
  "emptied_files",
  "bare_events",
  "skipped_files",
  "shared_rows",
  "file_readings",
  ...TRASHED_TABLE_NAMES.map((table) => `trashed_${table}`),
];

const TRIES = 3;

/** Leaves the project as if the import had never come. What a backfill replaced comes back, while it is in the trash. */
export function undoImport(store: Store, id: number, options: UndoOptions = {}): Promise<UndoneImport> {
  const { dryRun = false, confirm = false } = options;
  const { catalog } = store;
  return store.exclusively(async () => {
    const record = (await catalog.read(({ db }) => listImports(db))).find((candidate) => candidate.id === id);
    if (!record) throw new FootfallError("unknown_import", `There is no import ${id}.`, { kind: "missing" });
    if (record.undone) throw new FootfallError("already_undone", `Import ${id} is already undone.`);

    const [deletion] = await catalog.read(({ db }) => readDeletions(db, sql`batch = ${id}`));
    const deletionId = deletion?.state === "trashed" ? deletion.id : null;
    const { replaced } = record;
    const taken = (replaced ? countFacts(replaced) : 0) + (deletion?.events ?? 0);
    const sharedFiles = await catalog.read(({ db }) => findSharedFiles(db, id));
    const losses = describeUndoLosses(deletionId === null && taken > 0 ? replaced : undefined, sharedFiles);
    const needsConfirmation = losses.length > 0;
    if (needsConfirmation && !dryRun && !confirm) {
      const message = `${losses.join(" ")} Nothing was changed. Pass --yes (confirm: true) to undo it anyway.`;
      throw new FootfallError("needs_confirmation", message);
    }
    if (deletion && deletionId === null && !dryRun) await expireTrash(catalog);
    const restored = await undo(catalog, { importId: id, deletionId }, dryRun);
    const changed = dryRun ? {} : { undone: true, ...(replaced && { keptUntil: null }) };
    return { ...record, ...changed, dryRun, ...(restored && { restored }), losses, needsConfirmation };
  });
}

/** Brings back the events that a deletion took. */
export function undoDeletion(store: Store, id: number, dryRun: boolean): Promise<UndoneDeletion> {
  const { catalog } = store;
  return store.exclusively(async () => {
    const record = await catalog.read(({ db }) => findDeletion(db, id));
    if (record.state === "undone") throw new FootfallError("already_undone", `Deletion ${id} is already undone.`);
    if (record.importId !== null) {
      const message = `These events were replaced by a backfill. To bring them back, undo import ${record.importId}.`;
      throw new FootfallError("part_of_backfill", message);
    }
    if (record.state === "final") {
      const message = `The events of deletion ${id} are no longer in the trash, which keeps them for ${TRASH_DAYS} days unless it is emptied. Only a backup has them.`;
      throw new FootfallError("not_in_trash", message);
    }
    const restored = (await undo(catalog, { importId: null, deletionId: id }, dryRun)) as Restored;
    return { ...record, ...(!dryRun && { state: "undone", keptUntil: null, bytes: 0 }), dryRun, restored };
  });
}

async function undo(catalog: Catalog, target: Target, dryRun: boolean): Promise<Restored | undefined> {
  for (let tries = 0; tries < TRIES; tries++) {
    // Copies that were sent meanwhile can be displaced only from event files.
    if (target.deletionId !== null && !dryRun) await seal(catalog);
    const done = await catalog.database.using(async ({ background: db }) => {
      const transfer =
        target.importId === null ? undefined : await SharedRowTransfer.find(catalog, db, target.importId);
      const attempt = new Undo(catalog, db, target, transfer);
      const restored = await attempt.check();
      return dryRun || (await attempt.run()) ? { restored } : undefined;
    });
    if (done) return done.restored;
  }
  const message = "These events are being sent again right now, so nothing was changed. Try again once that has ended.";
  throw new FootfallError("still_changing", message, { kind: "busy" });
}

/** One try at an undo, in one commit. No import, sealing or merging may run meanwhile. */
class Undo {
  readonly #catalog: Catalog;
  readonly #db: Connection;
  readonly #importId: number | null;
  readonly #isOfImport: Sql;
  readonly #restoration: Restoration | undefined;
  readonly #transfer: SharedRowTransfer | undefined;
  readonly #moves: EventFileMoves;

  constructor(catalog: Catalog, db: Connection, { importId, deletionId }: Target, transfer?: SharedRowTransfer) {
    this.#transfer = transfer;
    this.#catalog = catalog;
    this.#db = db;
    this.#importId = importId;
    this.#isOfImport = importId === null ? sql`false` : sql`batch = ${integer(importId)}`;
    this.#restoration = deletionId === null ? undefined : new Restoration(deletionId, importId, transfer);
    this.#moves = new EventFileMoves(catalog, db);
  }

  async check(): Promise<Restored | undefined> {
    const restoration = this.#restoration;
    return restoration && this.#catalog.readOn(this.#db, (snapshot) => restoration.check(snapshot));
  }

  /** Resolves to `false`, with nothing changed, if a copy of a returning event has come in live since the sealing. */
  async run(): Promise<boolean> {
    const [catalog, db, moves, restoration] = [this.#catalog, this.#db, this.#moves, this.#restoration];
    return moves.withCleanup(async () => {
      await this.#splitEventFiles();
      if (restoration) await catalog.readOn(db, (snapshot) => restoration.prepare(snapshot, moves));
      await restoration?.splitTrash(moves);
      const ofImport = await db.rows<Range>(sql`
        select min(first_time) as start, max(last_time) + 1 as "end" from vocabulary
        where ${this.#isOfImport} and kind = 'event' group by batch`);
      const times = spanOf([...ofImport, ...(restoration?.times ? [restoration.times] : [])]);
      if (times) await catalog.readOn(db, (snapshot) => this.#findCoveredRepeats(snapshot, times));
      const storeImplied = await prepareImpliedRows(db, {
        leaving: () => this.#isOfImport,
        coming: (table) => restoration?.returning(table) ?? sql`(from ${raw(table)} limit 0)`,
      });
      return catalog.commit((commit) => this.#apply(commit, times, storeImplied), db);
    });
  }

  /** Takes the import's events out of the stored event files and the trash, and displaced events out of the stored ones. */
  async #splitEventFiles(): Promise<void> {
    for (const eventFile of await this.#catalog.readOn(this.#db, (snapshot) => snapshot.allEventFiles())) {
      const place = placeOf(eventFile);
      const mayDisplace = place === STORED && this.#restoration?.mayDisplaceFrom(eventFile);
      const isOfImport = eventFile.batches.map((batch) => batch === this.#importId);
      const transfer = isOfImport.some(Boolean) ? this.#transfer : undefined;
      if (isOfImport.every(Boolean) && !transfer) this.#moves.drop(eventFile);
      else if (mayDisplace || isOfImport.some(Boolean)) {
        const leaves = transfer ? sql`(${this.#isOfImport} and not ${transfer.isTransferred})` : this.#isOfImport;
        const goes = mayDisplace ? sql`${leaves} or ${IS_DISPLACED}` : leaves;
        if (transfer && place === STORED)
          await this.#catalog.readOn(this.#db, (snapshot) => transfer.prepare(snapshot, eventFile, goes));
        await this.#moves.split(eventFile, sql`if(${goes}, ${integer(NOWHERE)}, ${integer(place)})`, transfer?.edit);
      }
    }
  }

  async #findCoveredRepeats(snapshot: Snapshot, times: Range): Promise<void> {
    const kept = [sql`(from repeats where not ${this.#isOfImport})`, ...(this.#restoration?.addedRepeats ?? [])];
    const selects = kept.map((rows) => sql`select batch, seq, event_id, time from ${rows}`);
    const repeats = join(selects, " union all ");
    await findCoveredRepeats(snapshot, this.#moves.storedAfter(await snapshot.eventFiles()), sql`(${repeats})`, times);
  }

  async #apply(commit: Commit, times: Range | null, storeImplied: StoreImplied): Promise<boolean> {
    const { db, state } = commit;
    if (await this.#restoration?.hasFreshCopy(db)) return false;
    await this.#moves.apply(db);
    await this.#transfer?.apply(commit);
    if (this.#importId !== null) {
      for (const table of TABLES_WITH_BATCHES) await db.run(sql`delete from ${raw(table)} where ${this.#isOfImport}`);
      await db.run(sql`update imports set undone = true where id = ${this.#importId}`);
    }
    await storeImplied(commit);
    await this.#restoration?.apply(commit);
    // A backfill whose trash was emptied no longer covers what an earlier deletion brings back either.
    await db.run(sql`update deletions set state = 'undone' where ${this.#isOfImport} and state = 'final'`);
    state.identityRevision = state.revision;
    const rowsBefore = state.rowCount;
    await noteRemoval(commit, times && (await admitUncoveredRepeats(commit, times)));
    if (!this.#restoration && !this.#transfer && state.rowCount === rowsBefore)
      await noteRemovalScope(commit, sql`select ${this.#importId}, null`);
    await recountRows(commit);
    return true;
  }
}
