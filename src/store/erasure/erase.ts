import sql from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import type { Commit } from "../catalog.ts";
import type { Connection } from "../database.ts";
import { seal } from "../sealing.ts";
import { readState } from "../snapshot.ts";
import type { Store } from "../store.ts";
import { countRemovedMerges, havePeopleChanged, listPeople, type Sought } from "./erased-ids.ts";
import { IS_THEIR_HELD_FACT } from "./erased-rejects.ts";
import { eraseListed } from "./erasure.ts";
import { loggingSteps } from "./erasure-log.ts";
import { needsConfirmation, previewCounts, previewPeople } from "./preview.ts";
import { describeErasure, describeOtherUsers, type Erased, type ErasedCounts, type ErasurePreview } from "./results.ts";

const TRIES = 3;

/** What `erasePeople` would take now. It changes nothing, and waits for nothing. */
export function previewErasure({ catalog }: Store, sought: Sought): Promise<Erased> {
  return catalog.read(async (snapshot) => {
    const unknown = await listPeople(snapshot, sought);
    return { ...(await previewCounts(snapshot)), unknown, preview: await previewPeople(snapshot.db, sought) };
  });
}

/** Afterwards no answer has these people. Their bytes stay until the project is wiped. */
export function erasePeople(store: Store, sought: Sought, isConfirmed: boolean): Promise<Erased> {
  return store.exclusively(async () => {
    for (let tries = 0; tries < TRIES; tries++) {
      await store.releaseHeld();
      const erased = await store.catalog.database.using((db) => tryToErase(store, db.background, sought, isConfirmed));
      if (erased) return erased;
    }
    const message =
      "New ids kept joining this person, so nothing was erased. Stop sending their events, and try again.";
    throw new FootfallError("still_changing", message, { kind: "busy" });
  });
}

/** Gives `undefined` if live traffic changed who they are meanwhile. */
async function tryToErase(
  store: Store,
  db: Connection,
  sought: Sought,
  isConfirmed: boolean,
): Promise<Erased | undefined> {
  const { catalog } = store;
  const isRefused = async (db: Connection): Promise<boolean> => !isConfirmed && (await needsConfirmation(db, sought));
  const { unknown, state, removedMerges } = await catalog.readOn(db, async (snapshot) => {
    const unknown = await listPeople(snapshot, sought);
    if (await isRefused(db)) throw unconfirmed(await previewCounts(snapshot), await previewPeople(db, sought));
    return { unknown, state: await readState(db), removedMerges: await countRemovedMerges(db) };
  });
  const isOutdated = async ({ db }: Commit): Promise<boolean> =>
    (await havePeopleChanged(db, state)) ||
    (await countRemovedMerges(db)) !== removedMerges ||
    (await isRefused(db)) ||
    (await db.rows(sql`select 1 from held where ${IS_THEIR_HELD_FACT} limit 1`)).length > 0;

  await seal(catalog);
  const counts = await eraseListed(catalog, db, { isOutdated, ...(await loggingSteps(db)) });
  return counts && { ...counts, unknown };
}

function unconfirmed(counts: ErasedCounts, preview: ErasurePreview): FootfallError {
  const advice = "Nothing was erased. To go ahead, pass --yes, or confirm: true.";
  const message = [describeErasure(counts, preview), ...describeOtherUsers(preview), advice].join(" ");
  return new FootfallError("needs_confirmation", message);
}
