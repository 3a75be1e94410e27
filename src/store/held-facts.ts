import sql from "sql-template-tag";
import { DAY_MS } from "../model/duration.ts";
import type { Connection } from "./database.ts";
import type { Repeatable } from "./live-repeats.ts";

// A fact whose repeat check needs a segment from the lake waits in the table `held`, so that no commit waits for the
// lake. It is in no answer until it has been written again, with those segments at hand.

const FACTS_PER_RELEASE = 5_000;

/** Some facts of one source and one day. */
export interface Held {
  readonly source: string;
  readonly seqs: readonly number[];
  readonly facts: readonly Repeatable[];
}

export function heldJson(fact: Repeatable): string {
  return JSON.stringify({ ...fact, properties: [...fact.properties] });
}

export async function readHeld(db: Connection, lastSeq: number): Promise<Held | undefined> {
  const day = sql`floor(time / ${DAY_MS})`;
  const rows = await db.urgent.rows<{ seq: number; source: string; fact: string }>(sql`
    select seq, source, fact from held
    where seq <= ${lastSeq} and (source, ${day}) = (select arg_min((source, ${day}), seq) from held)
    order by seq limit ${FACTS_PER_RELEASE}`);
  if (rows.length === 0) return undefined;
  const facts = rows.map(({ fact }) => JSON.parse(fact));
  return {
    source: rows[0].source,
    seqs: rows.map(({ seq }) => seq),
    facts: facts.map((fact) => ({ ...fact, properties: new Map(fact.properties) })),
  };
}

export async function deleteHeld(db: Connection, seqs: readonly number[]): Promise<void> {
  if (seqs.length > 0) await db.run(sql`delete from held where seq in (select unnest(${seqs.map(BigInt)}))`);
}
