import type { OnShelf, Rollups } from "../engines/embedded/rollups/rollups.ts";
import { withScratchFolder } from "../sql/extract.ts";
import { personProperties } from "../sql/property-kinds.ts";
import { haveSameFacts } from "../store/snapshot.ts";
import type { Store } from "../store/store.ts";
import type { Listing } from "./bucket.ts";
import type { CatalogViewer } from "./catalog-viewer.ts";
import type { LakeDepot } from "./depot.ts";
import type { Lake } from "./lake.ts";
import { isListed, isOwnKey, missingFile, nameIn } from "./lake-files.ts";
import { filesOf, MANIFEST, type Manifest, ManifestFile } from "./manifest.ts";
import { packEvents, type Stock } from "./pack-events.ts";
import { type PeopleBase, packPeople } from "./pack-people.ts";
import { buildOf, packRollups } from "./pack-rollups.ts";
import { PublishedTables } from "./published-tables.ts";
import { Shipment } from "./shipment.ts";
import { viewsOf } from "./views.ts";

export interface PublisherParts {
  readonly store: Store;
  readonly lake: Lake;
  readonly depot: LakeDepot;
  readonly viewer: CatalogViewer;
  readonly rollups: Rollups;
  readonly graceMs: number;
}

/**
 * Puts snapshots in the lake: the files, then the manifest that lists them, then the views. Only after that is anything
 * deleted, so a crash at any point leaves the last snapshot whole. Calls take turns.
 */
export class Publisher {
  readonly #parts: PublisherParts;
  readonly #manifestFile: ManifestFile;
  #people: PeopleBase | undefined;

  constructor(parts: PublisherParts) {
    this.#parts = parts;
    this.#manifestFile = new ManifestFile(parts.store.catalog, parts.lake.bucket, parts.lake.url);
  }

  async publish(timezone: string, signal: AbortSignal): Promise<Manifest> {
    const { store, lake, depot, rollups, graceMs } = this.#parts;
    const asOf = new Date().toISOString();
    const stock = await this.#takeStock(signal);
    // After a restart, questions need not wait for the upload. If Trino is down, the upload need not wait either.
    if (stock.manifest && !lake.visible) await lake.reveal(stock.manifest, stock.listing, signal).catch(() => {});
    await store.releaseHeld();

    const built = (await rollups.onShelf(timezone)).filter((own) => own.built?.cells);
    const isCurrent = stock.manifest && (await this.#isCurrent(stock.manifest, stock.listing, built));
    const manifest = isCurrent
      ? { ...(stock.manifest as Manifest), asOf }
      : await this.#ship(asOf, stock, built, signal);
    const listing = isCurrent ? stock.listing : await lake.bucket.list(signal);
    depot.note(manifest, listing);
    store.catalog.files.trim();

    await lake.reveal(manifest, listing, signal);
    await lake.warehouse.show(viewsOf(new PublishedTables(lake, manifest, listing)), signal);
    const missing = filesOf(manifest).find((file) => !isListed(file, listing));
    // What took the missing file's place may be all that is left of its events.
    if (missing) throw missingFile(lake.url, missing.key);
    for (const [key, since] of Object.entries(manifest.retired))
      if (listing.has(key) && Date.now() >= since + graceMs) await lake.bucket.remove(key, signal);
    return manifest;
  }

  /** Deletes all that the project has in the lake, unless that is another folder's. */
  async withdraw(signal: AbortSignal): Promise<void> {
    const { bucket, warehouse } = this.#parts.lake;
    await this.#manifestFile.disown();
    const { listing } = await this.#takeStock(signal);
    await this.#manifestFile.disown();
    for (const key of [...[...listing.keys()].filter(isOwnKey), MANIFEST]) await bucket.remove(key, signal);
    await warehouse.withdraw();
  }

  async #takeStock(signal: AbortSignal): Promise<Stock> {
    const { lake, depot } = this.#parts;
    const listing = await lake.bucket.list(signal);
    const manifest = await this.#manifestFile.read(listing, signal);
    depot.note(manifest, listing);
    return { listing, manifest };
  }

  async #isCurrent(manifest: Manifest, listing: Listing, rollups: readonly OnShelf[]): Promise<boolean> {
    const { catalog } = this.#parts.store;
    const segments = await catalog.read((snapshot) => snapshot.segments());
    return (
      haveSameFacts(manifest.state, catalog.state) &&
      segments.map(({ file }) => file).join() === manifest.segments.map(({ key }) => nameIn(key)).join() &&
      rollups.map(buildOf).join() === manifest.rollups.map(({ build }) => build).join() &&
      filesOf(manifest).every((file) => isListed(file, listing)) &&
      unneededKeys(manifest, listing).every((key) => key in manifest.retired)
    );
  }

  #ship(asOf: string, stock: Stock, rollups: readonly OnShelf[], signal: AbortSignal): Promise<Manifest> {
    const { store, lake, viewer } = this.#parts;
    const { catalog } = store;
    const { listing, manifest: last } = stock;
    return withScratchFolder(catalog, async (folder) => {
      const shipment = new Shipment(folder, [...listing.keys(), ...(last ? filesOf(last) : []).map(({ key }) => key)]);
      const { packed, base } = await viewer.read(async ({ background: snapshot }, view) => {
        const { properties, ...events } = await packEvents(catalog, snapshot, stock, shipment);
        const everyone = { ...view, inUse: await catalog.census.take(snapshot) };
        const { files, base } = await packPeople(snapshot.db, everyone, this.#people, {
          listing,
          shipment,
          ...catalog.settings,
        });
        const cells = await packRollups(snapshot.db, rollups, stock, shipment);
        const both = { events: properties, people: await personProperties(snapshot) };
        return { packed: { asOf, state: view.state, ...events, ...files, rollups: cells, properties: both }, base };
      }, signal);
      await shipment.send(lake.bucket, signal);
      const retired = unneededKeys(packed, listing).map((key) => [key, last?.retired[key] ?? Date.now()]);
      const manifest = { ...packed, retired: Object.fromEntries(retired) };
      await this.#manifestFile.write(manifest, signal);
      this.#people = base;
      return manifest;
    });
  }
}

function unneededKeys(manifest: Omit<Manifest, "retired">, listing: Listing): string[] {
  const needed = new Set(filesOf(manifest).map(({ key }) => key));
  return [...listing.keys()].filter((key) => isOwnKey(key) && !needed.has(key));
}
