import sql, { join, raw, type Sql } from "sql-template-tag";
import { FootfallError } from "../../model/errors.ts";
import type { Fact } from "../../model/facts.ts";
import { LIMITS } from "../../model/limits.ts";
import { quoted } from "../../model/text.ts";
import {
  ENTRIES_TYPE,
  type EventRows,
  inlineJsonRows,
  PART_TYPES,
  propertiesJson,
  rowBytes,
  textOnlyValue,
  VALUE_PARTS,
  type ValueSql,
  withLongProperties,
} from "../catalog/event-rows.ts";
import { rejectCells, writeCells } from "../catalog/fact-cells.ts";
import { propertiesCell } from "../catalog/long-properties.ts";
import type { Cell, Connection } from "../duckdb/database.ts";
import type { StoreSettings } from "../duckdb/shared-database.ts";
import { type Slice, slicesOf } from "../duckdb/slices.ts";
import { sortableBytes } from "../event-files/write.ts";
import type { RuledRows } from "../repeats/shared-ids.ts";

/** The rows of a table, with every value already in its stored form. */
export interface TableRows {
  /**
   * A relation on the staging connection with `position` (from 0, rising through the file; gaps are fine),
   * `time` (ms), `user_id` and `anonymous_id`. For events, also `name` and `event_id`, and for records `record_key`.
   * A row whose `time` is NULL is left out.
   */
  readonly from: Sql;
  /** Expressions over `from`, by property name. */
  readonly cells: ReadonlyMap<string, ValueSql>;
  /** How many rows have each property, where there are so many that not all can have columns. */
  readonly uses?: ReadonlyMap<string, number>;
  /** An expression for further properties, as `propertiesJson` writes them. */
  readonly propertiesJson?: Sql;
  /** Where a row is, for a message: `orders.csv, line 12`. */
  locate(position: number): Promise<string>;
}

/** A table holds a block of memory for each column and thread. Further properties go in a list of the values that are set. */
export const MOST_STAGED_COLUMNS = 32;
const [RUN_LENGTH, SHORT_RUN_LENGTH] = [256, 16];

const WRITE_COLUMNS = sql`
  event_id varchar, time bigint, name varchar, text varchar, number double, kind tinyint, operation tinyint`;

const STAGING_SCHEMA = sql`
  create temp table staged_events (
    seq bigint, is_table_row boolean, name varchar, time bigint,
    user_id varchar, anonymous_id varchar, event_id varchar, properties varchar
  );
  create temp table staged_pieces (batch integer, seq bigint, part integer, text varchar);
  create temp table staged_links (from_kind varchar, from_text varchar, user_id varchar, time bigint);
  create temp table staged_merges (first_text varchar, second_text varchar, time bigint);
  create temp table staged_writes (owner_kind varchar, owner_text varchar, ${WRITE_COLUMNS});
  create temp table staged_records (unit varchar, key varchar, ${WRITE_COLUMNS});
  -- The keys of records that would be spelled otherwise if they were read as any other cell.
  create temp table staged_keys (unit varchar, typed varchar, as_cell varchar);
  create temp table staged_members (person ubigint, kind varchar, text varchar, time bigint);
  create temp table staged_snapshots (person ubigint, kind varchar, text varchar, time bigint, is_whole boolean);
  create temp table staged_rejects (
    reason varchar, raw varchar, file varchar, line bigint, column_name varchar, value varchar, ids varchar
  );
`;

/** `kind, text` for each use of an id in the staged events, and in what joins ids. */
export const STAGED_EVENT_IDS = sql`(
  select 'user' as kind, user_id as text from staged_events
  union all select 'anonymous', anonymous_id from staged_events
  union all select from_kind, from_text from staged_links
  union all select 'user', user_id from staged_links
  union all select 'user', unnest([first_text, second_text]) from staged_merges
  union all select kind, text from staged_members)`;

/** The same for all the staged rows. */
export const STAGED_IDS = sql`(from ${STAGED_EVENT_IDS} union all select owner_kind, owner_text from staged_writes)`;

/** Gathers one import in temporary tables, which spill to disk. Nothing in it is visible until it is committed. */
export class Staging {
  /** Sources may make temporary tables of their own here. */
  readonly db: Connection;
  /** The files whose event ids follow a vendor's rule. */
  readonly ruledRows: RuledRows[] = [];
  /** The files that were read as people's profiles and may be groups', with their rows of `staged_writes`. */
  readonly doubtfulProfiles: { readonly name: string; readonly firstRow: number; readonly endRow: number }[] = [];
  /** Whether an export has filled `staged_members` or `staged_snapshots`. */
  hasVendorPeople = false;
  /** Whether some property names come from columns, so that questions may spell them loosely, as for a table. */
  hasWarehouseRows = false;
  readonly #columns = new Map<string, ValueSql>();
  #addedColumnCount = 0;
  readonly #tables: { firstSeq: number; table: TableRows }[] = [];
  #nextSeq = 0;
  #hasJson = false;
  #hasEntries = false;
  #hasPieces = false;
  #hasWriteTables = false;

  private constructor(db: Connection) {
    this.db = db;
  }

  static async create(db: Connection): Promise<Staging> {
    await db.urgent.run(STAGING_SCHEMA);
    return new Staging(db);
  }

  /** One past the highest `seq` of a staged event. */
  get endSeq(): number {
    return this.#nextSeq;
  }

  get hasTables(): boolean {
    return this.#tables.length > 0 || this.#hasWriteTables;
  }

  /** Pass a few thousand at a time. */
  async addFacts(facts: Iterable<Fact>): Promise<void> {
    const rows: Record<string, Cell[][]> = {
      events: [],
      pieces: [],
      links: [],
      merges: [],
      writes: [],
      records: [],
      rejects: [],
    };
    const noCells = new Array<Cell>(this.#addedColumnCount).fill(null);
    for (const fact of facts) {
      switch (fact.type) {
        case "event": {
          const { name, time, userId, anonymousId, eventId } = fact;
          const properties = propertiesCell(propertiesJson(fact.properties), [0, this.#nextSeq], rows.pieces);
          rows.events.push([this.#nextSeq++, false, name, time, userId, anonymousId, eventId, properties, ...noCells]);
          this.#hasJson = true;
          break;
        }
        case "link":
          rows.links.push([fact.from.kind, fact.from.text, fact.userId, fact.time]);
          break;
        case "merge":
          rows.merges.push([...fact.userIds, fact.time]);
          break;
        case "profile":
          for (const cells of writeCells(fact)) rows.writes.push([fact.owner.kind, fact.owner.text, ...cells]);
          break;
        case "record":
          for (const cells of writeCells(fact)) rows.records.push([fact.unit, fact.key, ...cells]);
          break;
        case "reject":
          rows.rejects.push(rejectCells(fact));
          break;
      }
    }
    this.#hasPieces ||= rows.pieces.length > 0;
    for (const [table, cells] of Object.entries(rows)) await this.db.append(`temp.staged_${table}`, cells);
  }

  /** Each row is an event. Resolves to how many were staged and how many left out. */
  async addEvents(table: TableRows): Promise<{ staged: number; leftOut: number }> {
    const firstSeq = this.#nextSeq;
    const cells: Sql[] = [sql`${table.propertiesJson ?? sql`null`} as properties`];
    const entries: Sql[] = [];
    const uses = (name: string): number => table.uses?.get(name) ?? 0;
    for (const [name, value] of [...table.cells].sort(([a], [b]) => uses(b) - uses(a))) {
      if (!this.#columns.has(name) && this.#columns.size >= MOST_STAGED_COLUMNS) {
        entries.push(entryOf(name, value));
        continue;
      }
      const columns = await this.#columnsFor(name, value);
      for (const part of columns.isTextOnly ? (["text"] as const) : VALUE_PARTS)
        cells.push(sql`${value[part]} as ${columns[part]}`);
    }
    if (entries.length > 0) {
      if (!this.#hasEntries) await this.#addEntriesColumn();
      cells.push(sql`list_filter([${join(entries)}], lambda e: e.value.text is not null) as entries`);
    }
    const rows = await this.db.run(sql`
      insert into staged_events by name
      select ${firstSeq} + position as seq, true as is_table_row, name, time, user_id, anonymous_id, event_id, ${join(cells)}
      from ${table.from}`);
    // A filter in the insert would be pushed down, and have every row converted twice.
    const leftOut = await this.db.run(sql`delete from staged_events where seq >= ${firstSeq} and time is null`);
    const { end } = await this.db.row<{ end: number | null }>(sql`
      select max(seq) + 1 as "end" from staged_events where seq >= ${firstSeq}`);
    this.#nextSeq = end ?? firstSeq;
    this.#hasJson ||= table.propertiesJson !== undefined;
    this.#tables.push({ firstSeq, table });
    return { staged: rows - leftOut, leftOut };
  }

  /** Each row, which must have an id, sets properties of a person. An empty cell writes nothing. */
  async addProfiles(table: TableRows): Promise<void> {
    this.#hasWriteTables = true;
    await this.db.run(sql`
      insert into staged_writes (owner_kind, owner_text, time, name, text, number, kind)
      select if(user_id is null, 'anonymous', 'user'), coalesce(user_id, anonymous_id), time, e.key,
        e.value.text, e.value.number, e.value.kind
      from ${eachCell(table, sql`user_id, anonymous_id`)} where e.value.text is not null`);
    await this.#refuseLongWrites(sql`(select owner_text as key, * from staged_writes)`, "person");
    await this.db.run(sql`
      insert into staged_links select 'anonymous', anonymous_id, user_id, time
      from ${table.from} where time is not null and user_id is not null and anonymous_id is not null`);
  }

  /**
   * Each row sets properties of a record, and an empty cell unsets one. It overrules what is staged for the same key,
   * time and property, and resolves to how many values that changed.
   */
  async addRecords(unit: string, table: TableRows): Promise<number> {
    this.#hasWriteTables = true;
    const end = await this.db.value<number>(sql`select coalesce(max(rowid) + 1, 0) from staged_records`);
    await this.db.run(sql`
      insert into staged_records (unit, key, time, name, text, number, kind)
      select ${unit}, record_key, time, e.key, e.value.text, e.value.number, e.value.kind
      from ${eachCell(table, sql`record_key`)}`);
    await this.#refuseLongWrites(sql`(from staged_records where rowid >= ${end})`, "record");
    if (end === 0) return 0;
    return this.db.run(sql`
      delete from staged_records as old using (from staged_records where rowid >= ${end}) as new
      where old.rowid < ${end} and (old.unit, old.key, old.time, old.name) = (new.unit, new.key, new.time, new.name)
        and (old.text, old.kind) is distinct from (new.text, new.kind)`);
  }

  /** `merges` has `first_text, second_text, time`. */
  async addMerges(merges: Sql): Promise<void> {
    await this.db.run(sql`insert into staged_merges by name from ${merges}`);
  }

  /** `links` has `from_kind, from_text, user_id, time`. */
  async addLinks(links: Sql): Promise<void> {
    await this.db.run(sql`insert into staged_links by name from ${links}`);
  }

  /** `from` must select all the columns of `staged_events`. */
  rows(from: Sql): EventRows {
    const columns = this.#columns;
    if (!this.#hasJson && !this.#hasEntries) return { from, columns, overflow: "none" };
    const parsed = inlineJsonRows(this.#hasPieces ? withLongProperties(from, sql`staged_pieces`, sql`seq`) : from).from;
    const all = sql`map_from_entries(list_concat(entries, map_entries(overflow)))`;
    return {
      from: this.#hasEntries ? sql`(select * replace (${all} as overflow) from ${parsed})` : parsed,
      columns,
      overflow: "any",
    };
  }

  /** `name, text, number` of the tables' cells that have no columns, if there are any. */
  get otherCells(): Sql | undefined {
    if (!this.#hasEntries) return undefined;
    return sql`(select e.key as name, e.value.text, e.value.number from (select unnest(entries) as e from staged_events))`;
  }

  /** The staged events in parts that can each be written as one event file. */
  slices(settings: StoreSettings): Promise<Slice[]> {
    const inColumns = rowBytes({ from: sql`staged_events`, columns: this.#columns, overflow: "none" });
    const inEntries = sql`coalesce(list_sum(list_transform(entries, lambda e: 64 + strlen(e.key) + strlen(e.value.text))), 0)`;
    const bytes = sql`${inColumns} + 2 * coalesce(strlen(properties), 0) + ${this.#hasEntries ? inEntries : sql`0`}`;
    // Putting long properties together takes several times their length.
    const from = sql`(select seq, ${bytes} as bytes from staged_events union all select seq, 4 * strlen(text) from staged_pieces)`;
    const most = { bytes: sortableBytes(settings), rows: settings.eventFileRows };
    return slicesOf(this.db, from, this.#hasPieces ? SHORT_RUN_LENGTH : RUN_LENGTH, most);
  }

  /** Where a table's row with this `seq` came from. */
  locate(seq: number): Promise<string> {
    const { firstSeq, table } = this.#tables.findLast((added) => added.firstSeq <= seq) ?? this.#tables[0];
    return table.locate(seq - firstSeq);
  }

  async #addEntriesColumn(): Promise<void> {
    await this.db.run(sql`alter table staged_events add column entries ${ENTRIES_TYPE}`);
    this.#addedColumnCount++;
    this.#hasEntries = true;
  }

  async #refuseLongWrites(writes: Sql, whose: "person" | "record"): Promise<void> {
    const [long] = await this.db.rows<{ name: string; owner: string }>(sql`
      select name, key as owner from ${writes} where strlen(text) > ${LIMITS.personValueBytes} limit 1`);
    if (!long) return;
    const message =
      `The property ${quoted(long.name)} of ${quoted(long.owner)} is over ${LIMITS.personValueBytes >> 10} KB, ` +
      `which is the most for a ${whose}'s. Nothing was stored. Shorten it, or leave it out with --select.`;
    throw new FootfallError("too_long", message);
  }

  /** Every column slows the sort, so a property has just one for as long as it has held only non-numeric text. */
  async #columnsFor(name: string, value: ValueSql): Promise<ValueSql> {
    const add = async (part: keyof typeof PART_TYPES): Promise<Sql> => {
      const column = raw(`c${this.#addedColumnCount++}`);
      await this.db.run(sql`alter table staged_events add column ${column} ${raw(PART_TYPES[part])}`);
      return column;
    };
    const known = this.#columns.get(name) ?? textOnlyValue(await add("text"));
    let columns = known;
    if (known.isTextOnly && !value.isTextOnly) {
      columns = { text: known.text, number: await add("number"), kind: await add("kind") };
      await this.db.run(sql`update staged_events set ${columns.kind} = ${known.kind} where ${known.text} is not null`);
    }
    this.#columns.set(name, columns);
    return columns;
  }
}

/** A row for each cell of a table, as `e`, with the time and these `ids` of its row. */
function eachCell(table: TableRows, ids: Sql): Sql {
  const entries = [...table.cells].map(([name, value]) => entryOf(name, value));
  const { from } = inlineJsonRows(sql`(
    select ${ids}, time, ${table.propertiesJson ?? sql`'{}'`} as properties,
      ${entries.length > 0 ? sql`[${join(entries)}]` : sql`null`} as cells
    from ${table.from} where time is not null)`);
  return sql`(select *, unnest(list_concat(cells, map_entries(overflow))) as e from ${from})`;
}

function entryOf(name: string, { text, number, kind }: ValueSql): Sql {
  return sql`{key: ${name}, value: {text: ${text}::varchar, number: ${number}::double, kind: ${kind}::tinyint}}`;
}
