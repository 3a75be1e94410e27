import sql, { join, raw, type Sql } from "sql-template-tag";
import { KINDS } from "../../../model/values.ts";
import { integer } from "../../../store/database.ts";
import {
  type EventRows,
  PROFILE_WRITES,
  propertyValue,
  rowsWhere,
  unionOf,
  type ValueSql,
} from "../../../store/event-rows.ts";
import { createNumberTable } from "../../../store/number-columns.ts";
import { reachesPast, type Snapshot, within } from "../../../store/snapshot.ts";
import type { Layer } from "./layer.ts";
import type { ListId, Part } from "./parts.ts";

const WRITTEN_VALUE: ValueSql = { text: sql`text`, number: sql`number`, kind: sql`kind` };

/** Reads one list of one layer out of the store. Any snapshot of the layer's epoch gives the same rows in the same order. */
export class ListSql {
  readonly #list: ListId;
  readonly #sources: readonly EventRows[];

  private constructor(list: ListId, sources: readonly EventRows[]) {
    this.#list = list;
    this.#sources = sources;
  }

  static async prepare(snapshot: Snapshot, layer: Layer, list: ListId): Promise<ListSql> {
    const { changes, slots } = layer;
    const moved = idsInOtherSlots(slots);
    await createNumberTable(snapshot.db, "moved", { id: moved, slot: moved.map((id) => slots[id]) });

    const named = sql`${within(layer.state)} and ${list.name === undefined ? sql`true` : sql`name = ${list.name}`}`;
    const rowsOf = async (condition: Sql, wanted?: Parameters<Snapshot["events"]>[0]): Promise<EventRows[]> => {
      const sources = list.of === "trait" ? [PROFILE_WRITES] : await snapshot.events(wanted);
      return sources.map((rows) => rowsWhere(rows, sql`${named} and ${condition}`));
    };
    if (changes === null) return new ListSql(list, await rowsOf(sql`true`));

    const sources = await rowsOf(sql`not ${within(changes.since)}`, (segment) => reachesPast(segment, changes.since));
    if (changes.staleIds.length > 0) {
      await createNumberTable(snapshot.db, "stale", { id: changes.staleIds });
      sources.push(...(await rowsOf(sql`${within(changes.since)} and actor in (from stale)`)));
    }
    return new ListSql(list, sources);
  }

  /** The different texts of a property, numbered from 1 in code-point order. */
  dictionary(property: string): Sql {
    const texts = unionOf(this.#sources, (rows) => sql`${this.#valueIn(rows, property).text} as text`);
    return sql`select text, row_number() over (order by text) as entry from (select distinct text from ${texts} where text is not null)`;
  }

  /** `slot`, then a column for each part. The part at position `i`, if of codes, needs the table `dictionary_i`. */
  sortedRows(parts: readonly Part[], blocks: number): Sql {
    const given = unionOf(this.#sources, (rows) =>
      join([
        sql`actor, time, batch, seq`,
        ...parts.flatMap(({ holds, property }, i) => {
          if (holds === "times") return [];
          const { text, number, kind } = this.#valueIn(rows, property);
          return holds === "numbers"
            ? sql`${number} as ${raw(`number_${i}`)}`
            : sql`${text} as ${raw(`text_${i}`)}, ${kind} as ${raw(`kind_${i}`)}`;
        }),
      ]),
    );
    const columns = parts.map(({ holds }, i) => {
      if (holds === "times") return "time::double";
      if (holds === "numbers") return `coalesce(number_${i}, 'nan'::double)`;
      return `coalesce(2 * dictionary_${i}.entry + (kind_${i} = ${KINDS.list})::integer, 0)::uinteger`;
    });
    const joins = parts.map(({ holds }, i) =>
      holds === "codes" ? `left join dictionary_${i} on dictionary_${i}.text = text_${i}` : "",
    );
    return sql`
      select coalesce(moved.slot, actor) as person, ${raw(columns.join(", "))}
      from ${given} left join moved on moved.id = actor ${raw(joins.join(" "))}
      order by person % ${integer(blocks)}, person, time, batch, seq`;
  }

  #valueIn(rows: EventRows, property: string): ValueSql {
    return this.#list.of === "trait" ? WRITTEN_VALUE : propertyValue(rows, property);
  }
}

function idsInOtherSlots(slots: Uint32Array): Uint32Array {
  const ids = new Uint32Array(slots.length);
  let count = 0;
  for (let id = 1; id < slots.length; id++) if (slots[id] !== id) ids[count++] = id;
  return ids.subarray(0, count);
}
