import sql, { type Sql } from "sql-template-tag";
import type { Value } from "../../../model/values.ts";
import type { OwnedFact } from "../../../store/catalog/catalog.ts";
import type { EventFile } from "../../../store/catalog/event-file-folder.ts";
import {
  type EventRows,
  PROFILE_WRITES,
  propertyValue,
  textOnlyValue,
  type ValueSql,
} from "../../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../../store/catalog/snapshot.ts";
import type { Field } from "../scan/job.ts";

/** A row that has just been committed. */
export interface LiveRow {
  readonly name: string;
  readonly time: number;
  readonly actor: number;
  readonly seq: number;
  readonly source: string;
  readonly properties: ReadonlyMap<string, Value | null>;
}

/** What an index is of. */
export interface Source {
  /** Whether the store's log of removals tells which of its rows have gone. If not, it starts afresh unless only events went. */
  readonly hasRemovalLog: boolean;
  /** They have `actor`, `time` and `name`, and no two have the same `batch` and `seq`. An implied write's `seq` is negative. */
  storedRows(snapshot: Snapshot, wanted: (eventFile: EventFile) => boolean): Promise<EventRows[]>;
  /** `isSet` is the quickest test of that. */
  valueIn(rows: EventRows, field: Field): ValueSql & { readonly isSet: Sql };
  liveRows(fact: OwnedFact): LiveRow[];
}

export const SOURCES = {
  events: {
    hasRemovalLog: true,
    storedRows: (snapshot, wanted) => snapshot.events(wanted),
    valueIn(rows, { property, isSource }) {
      if (isSource) return { ...textOnlyValue(sql`source`), isSet: sql`true` };
      const value = propertyValue(rows, property);
      const isSet = rows.columns.has(property)
        ? sql`${value.text} is not null`
        : sql`map_contains(overflow, ${property})`;
      return { ...value, isSet };
    },
    liveRows: ({ fact, actor, seq, source }) =>
      fact.type === "event"
        ? [{ name: fact.name, time: fact.time, actor, seq, source, properties: fact.properties }]
        : [],
  },
  /** A write of a person property is like an event that has the property's name, and only that property. */
  writes: {
    hasRemovalLog: false,
    storedRows: async () => [PROFILE_WRITES],
    valueIn: (_, { property }) => ({
      text: sql`text`,
      number: sql`number`,
      kind: sql`kind`,
      isSet: sql`name = ${property} and text is not null`,
    }),
    liveRows: ({ fact, actor, seq, source }) =>
      fact.type === "event"
        ? []
        : Array.from(fact.properties, ([name, value], i) => ({
            name,
            time: fact.time,
            actor,
            seq: seq + i,
            source,
            properties: new Map([[name, value]]),
          })),
  },
} satisfies Record<string, Source>;

export type SourceName = keyof typeof SOURCES;

export const SOURCE_NAMES = Object.keys(SOURCES) as SourceName[];
