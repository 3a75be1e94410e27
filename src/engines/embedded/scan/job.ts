import type { PackedTexts } from "../../../identity/numbering.ts";
import type { Plan } from "../../../query/engine.ts";
import type { Dimension } from "../../../query/expr/dimension.ts";
import { isRangeOp, type Test, testsIn } from "../../../query/expr/filter.ts";
import type { Selection } from "../../kernels/kernel.ts";
import type { BlockFiles } from "../blocks/block-files.ts";
import type { LogRows } from "../blocks/changes.ts";

/** A property as the index can have it: as codes into a dictionary of its texts, or as plain numbers. */
export interface Field {
  readonly property: string;
  readonly holds: "codes" | "numbers";
}

/** What a question reads of one index. */
export interface Contents {
  readonly names: readonly string[];
  /** Whether it also reads every other name. */
  readonly allNames?: boolean | undefined;
  readonly fields: readonly Field[];
}

/** A dictionary only ever grows while it has one id. */
export interface SharedTexts extends PackedTexts {
  readonly id: string;
}

/** One index as of one commit, with the names and fields that a question reads. */
export interface IndexSnapshot {
  /** Lists of another generation cannot be brought up to date from the log. */
  readonly generation: string;
  readonly files: BlockFiles;
  /** The position in the log that the files are true for. */
  readonly foldedAt: number;
  /** Its `end` is the snapshot's position. It has only the columns that have all their values. */
  readonly log: LogRows;
  /** The positions of the questions that are still running. */
  readonly positionsInUse: readonly number[];
  /** The highest code of a name. */
  readonly nameCount: number;
  readonly nameCodes: ReadonlyMap<string, number>;
  /** By `fieldKey`. */
  readonly fields: ReadonlyMap<string, IndexedField>;
}

export interface IndexedField {
  /** Of its column. */
  readonly id: string;
  /** Only for codes. */
  readonly texts: SharedTexts | undefined;
}

/** A person property's value for everyone. */
export interface ValuesBySlot {
  readonly codes: Uint32Array;
  readonly texts: SharedTexts;
}

/** What of a job says which fields it reads. */
export interface Reading {
  readonly plan: Plan;
  /** With only event names that exist. */
  readonly selections: readonly Selection[];
  /** The filtered event properties that have ever held a list. */
  readonly listProperties: readonly string[];
}

/** All that a worker needs to count a plan. */
export interface Job extends Reading {
  readonly events: IndexSnapshot;
  /** The writes of person properties, if it reads any. */
  readonly writes: IndexSnapshot | undefined;
  /** The person properties that an operation may change, which are not read from their writes. */
  readonly computed: ReadonlyMap<string, ValuesBySlot>;
}

export function fieldKey({ property, holds }: Field): string {
  return `${holds} ${property}`;
}

export function codesOf({ property }: Pick<Dimension, "property">): Field {
  return { property, holds: "codes" };
}

/** A range filter reads plain numbers, unless it has to look inside lists. Everything else goes by the dictionary. */
export function testedField({ listProperties }: Reading, { op, property }: Test): Field {
  return { property, holds: isRangeOp(op) && !listProperties.includes(property) ? "numbers" : "codes" };
}

export function keyProperties({ plan }: Reading, selection: Selection): readonly Dimension[] {
  return (selection.isKeyed && plan.breakdown?.properties) || [];
}

/** What comes beside the times of a selection's rows. */
export function fieldsBeside(reading: Reading, selection: Selection): (Field & Dimension)[] {
  const { compared = [], amount } = selection;
  return [
    ...[...keyProperties(reading, selection), ...compared].map((dimension) => ({
      ...dimension,
      ...codesOf(dimension),
    })),
    ...(amount ? [{ ...amount, holds: "numbers" as const }] : []),
  ];
}

/** The events that a job reads, and the person properties. */
export function contentsOf(reading: Reading): { events: Contents; personProperties: string[] } {
  const selectors = reading.selections.flatMap(({ selectors }) => selectors);
  const fields = [
    ...reading.selections.flatMap((selection) => fieldsBeside(reading, selection)),
    ...selectors.flatMap(({ filter }) => testsIn(filter)).map((test) => ({ ...test, ...testedField(reading, test) })),
  ];
  const byScope: Record<Dimension["scope"], Field[]> = { event: [], person: [] };
  for (const { scope, property, holds } of fields) byScope[scope].push({ property, holds });
  const names = selectors.flatMap(({ events }) => events ?? []);
  return {
    events: { names, allNames: selectors.some(({ events }) => events === null), fields: byScope.event },
    personProperties: [...new Set(byScope.person.map(({ property }) => property))],
  };
}
