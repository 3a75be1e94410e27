import sql from "sql-template-tag";
import { copyCatalog } from "../catalog/catalog-copy.ts";
import { TOOK_ONLY_EVENTS } from "../removal/epochs.ts";
import type { Store } from "../store.ts";

// Deleted rows linger in the catalog's free blocks, and in the files beside it. An erasure or an expiry leaves a row in
// `unwiped` until those are gone too, so a crash cannot leave the job half done.

/**
 * Does nothing unless something is left. `wipeCaches` clears it out of the index, and gives the step that does so for
 * the rollups, which runs at a moment when nobody reads them. `isOnlyEvents` says that no person's other facts went.
 */
export async function wipe(
  store: Store,
  wipeCaches: (isOnlyEvents: boolean) => Promise<() => Promise<void>>,
): Promise<void> {
  const { catalog } = store;
  const hasUnwiped = (which = sql`true`): Promise<boolean> =>
    catalog.read(({ db }) => db.urgent.hasRows(sql`unwiped where ${which}`));
  // Also checked before taking the locks, so that it does not wait for an import for nothing.
  if (!(await hasUnwiped())) return;
  await store.exclusively(async () => {
    if (!(await hasUnwiped())) return;
    const wipeRollups = await wipeCaches(!(await hasUnwiped(sql`not ${TOOK_ONLY_EVENTS}`)));
    await copyCatalog(catalog, async (copy) => {
      await wipeRollups();
      await copy.run(sql`delete from unwiped`);
    });
  });
}
