import sql from "sql-template-tag";
import { copyCatalog } from "../catalog/catalog-copy.ts";
import type { Store } from "../store.ts";

// Deleted rows linger in the catalog's free blocks, and in the files beside it. An erasure leaves a row in `unwiped`
// until those are gone too, so a crash cannot leave the job half done.

/**
 * Does nothing unless an erasure has left something. `wipeIndex` clears the people out of the index, and
 * `dropRollups` deletes the rollups' cells, at a moment when nobody reads them.
 */
export async function wipe(
  store: Store,
  wipeIndex: () => Promise<void>,
  dropRollups: () => Promise<void>,
): Promise<void> {
  const { catalog } = store;
  const needsWiping = (): Promise<boolean> => catalog.read(({ db }) => db.urgent.hasRows(sql`unwiped`));
  // Also checked before taking the locks, so that it does not wait for an import for nothing.
  if (!(await needsWiping())) return;
  await store.exclusively(async () => {
    if (!(await needsWiping())) return;
    await wipeIndex();
    await copyCatalog(catalog, async (copy) => {
      await dropRollups();
      await copy.run(sql`delete from unwiped`);
    });
  });
}
