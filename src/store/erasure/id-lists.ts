import sql from "sql-template-tag";
import type { Connection } from "../duckdb/database.ts";

interface Listing {
  readonly kind: string;
  readonly id: string;
  readonly json: string;
  /** The same document without the people in `erased`. */
  readonly kept: string;
}

/** Takes the erased people out of every `ids` filter, such as a segment's. Their rows of `ids` must still be there. */
export async function eraseFromIdLists(db: Connection): Promise<void> {
  for (const { kind, id, kept } of await documentsListingThem(db)) {
    const document = JSON.parse(kept);
    // Otherwise an edit that began before the erasure could bring the ids back.
    if ("revision" in document) document.revision++;
    await db.run(sql`update documents set json = ${JSON.stringify(document)} where kind = ${kind} and id = ${id}`);
  }
}

/** Each segment, other definition or saved thing that `eraseFromIdLists` would change. */
export async function listsWithThem(db: Connection): Promise<[kind: string, name: string][]> {
  const differ = (a: unknown, b: unknown): boolean => JSON.stringify(a) !== JSON.stringify(b);
  return (await documentsListingThem(db)).flatMap(({ kind, id, json, kept }): [string, string][] => {
    const [before, after] = [JSON.parse(json), JSON.parse(kept)];
    if (kind !== "definitions") return [[kind, before.name ?? id]];
    const { leaveOut, ...named } = before.definitions;
    const changed = Object.entries<object>(named).flatMap(([field, entries]) =>
      Object.entries(entries)
        .filter(([name, definition]) => differ(definition, after.definitions[field][name]))
        .map(([name]): [string, string] => [field === "segments" ? "segment" : "definition", name]),
    );
    return differ(leaveOut, after.definitions.leaveOut) ? [...changed, ["definition", "leaveOut"]] : changed;
  });
}

async function documentsListingThem(db: Connection): Promise<Listing[]> {
  const documents = await db.rows<Omit<Listing, "kept">>(sql`
    select kind, id, json from documents where contains(json, '"ids":[')`);
  if (documents.length === 0) return [];
  const theirs = new Set(
    await db.column<string>(sql`
      select text from erased union all select printf('%016x', hash) from ids semi join erased using (id)`),
  );
  return documents.flatMap((document) => {
    const kept = JSON.stringify(JSON.parse(document.json), (key, value) =>
      key === "ids" && Array.isArray(value) ? value.filter((listed) => !theirs.has(String(listed).trim())) : value,
    );
    return kept === document.json ? [] : { ...document, kept };
  });
}
