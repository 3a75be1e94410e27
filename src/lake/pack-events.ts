import { mergedKinds } from "../sql/columns.ts";
import { type KindRange, kindsInSegment, namesOf, type Properties } from "../sql/property-kinds.ts";
import type { Catalog } from "../store/catalog.ts";
import { commonPropertiesOf, sliceFresh } from "../store/sealing.ts";
import { layoutOf, sortableBytes, writeSegment } from "../store/segments.ts";
import { readPropertyColumns, readState, type Snapshot } from "../store/snapshot.ts";
import { readEventNames, spanOfEvents } from "../store/vocabulary.ts";
import { isListed, lostKey, nameIn } from "./lake-files.ts";
import type { Manifest, PublishedSegment } from "./manifest.ts";
import { published, type Shipment, type Stock } from "./shipment.ts";

type PackedEvents = Pick<Manifest, "eventNames" | "span" | "columns" | "segments" | "fresh"> & {
  readonly properties: Properties;
};

/** Ships the segments that the lake lacks, and the fresh events as more of them, so that the snapshot is of a whole commit. */
export async function packEvents(
  catalog: Catalog,
  snapshot: Snapshot,
  { listing, manifest }: Stock,
  shipment: Shipment,
): Promise<PackedEvents> {
  const { db } = snapshot;
  const names = await namesOf(db, "property");
  const kinds: KindRange[] = [...(manifest?.properties.events.kinds ?? [])];
  // A file that came before a crash is used as it is.
  const known = [
    ...listing.keys(),
    ...(manifest?.segments ?? []).map(({ key }) => key).filter((key) => !listing.has(key)),
  ];
  const keys = new Map(known.toSorted().map((key) => [nameIn(key), key]));
  const wasPublished = new Set(manifest?.segments.map(({ key }) => nameIn(key)));

  const segments: PublishedSegment[] = [];
  for (const segment of await snapshot.segments()) {
    const there = published(segment, keys.get(segment.file) ?? lostKey(segment.file));
    const isDone = isListed(there, listing) && wasPublished.has(segment.file);
    // One that is neither here nor there stays listed, so that whatever needs it fails.
    if (isDone || snapshot.pin([segment]).absent.length > 0) segments.push(there);
    else {
      await snapshot.fetch([segment]);
      segments.push(isListed(there, listing) ? there : await shipment.addSegment(segment, catalog.files.path, "link"));
      kinds.push(...(await kindsInSegment(db, catalog.files.pathOf(segment), names)));
    }
  }

  const columns = await readPropertyColumns(db);
  const fresh: PublishedSegment[] = [];
  for (const slice of await sliceFresh(db, await readState(db), sortableBytes(catalog.settings))) {
    const layout = layoutOf(columns, await commonPropertiesOf(db, slice));
    for (const segment of await writeSegment(catalog, db, [slice.rows], layout, slice.order)) {
      fresh.push(await shipment.addSegment(segment, catalog.files.path, "move"));
      kinds.push(...(await kindsInSegment(db, shipment.pathOf(segment), names)));
    }
  }

  const events = await readEventNames(db);
  const merged = mergedKinds(kinds);
  return {
    eventNames: events.map(({ name }) => name),
    span: spanOfEvents(events),
    columns: [...columns],
    segments,
    fresh,
    properties: { names, kinds: names.flatMap((name) => merged.get(name) ?? []) },
  };
}
