import sql from "sql-template-tag";
import type { Connection } from "../duckdb/database.ts";

/** Takes the erased people out of every `ids` filter, such as a segment's. Their rows of `ids` must still be there. */
export async function eraseFromIdLists(db: Connection): Promise<void> {
  const documents = await db.rows<{ kind: string; id: string; json: string }>(sql`
    select kind, id, json from documents where contains(json, '"ids":[')`);
  if (documents.length === 0) return;
  const theirs = new Set(
    await db.column<string>(sql`
      select text from erased union all select printf('%016x', hash) from ids semi join erased using (id)`),
  );
  for (const { kind, id, json } of documents) {
    const kept = JSON.stringify(JSON.parse(json), (key, value) =>
      key === "ids" && Array.isArray(value) ? value.filter((listed) => !theirs.has(String(listed).trim())) : value,
    );
    if (kept === json) continue;
    const document = JSON.parse(kept);
    // Otherwise an edit that began before the erasure could bring the ids back.
    if ("revision" in document) document.revision++;
    await db.run(sql`update documents set json = ${JSON.stringify(document)} where kind = ${kind} and id = ${id}`);
  }
}
