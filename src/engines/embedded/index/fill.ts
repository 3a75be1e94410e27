import type { KeySpan } from "../blocks/keys.ts";
import { type Column, KEY, numbersIn } from "../blocks/rows.ts";
import { bytesPerKey, getValues, recycle, type ValueTable } from "../blocks/value-table.ts";
import { type Field, fieldKey } from "../scan/job.ts";
import { NEEDS_SQL } from "../scan/key-space.ts";
import { hasRows } from "./base.ts";
import { countingBlocks, replaceBase } from "./fold.ts";
import type { PersonIndex } from "./person-index.ts";
import { newColumnId, PropertyColumn } from "./property-column.ts";
import { keyCount, readValues } from "./read-values.ts";

/** A table of values may take this share of the cache's budget. A property of more rows takes several passes. */
const TABLE_SHARE = 0.25;
const MOST_TABLE_BYTES = 2 ** 31;
/** Of a pass, about this much is spent reading. */
const PASS_READING_SHARE = 0.8;

/**
 * Adds the field if need be, and gives all its rows their values. The caller holds `rewrites`. If its texts take over
 * `mostTextBytes`, it is dropped, and this resolves to `undefined`.
 */
export async function fill(
  index: PersonIndex,
  field: Field,
  mostTextBytes: number,
): Promise<PropertyColumn | undefined> {
  const column = index.columns.get(fieldKey(field)) ?? addColumn(index, field);
  const keys = keyCount(column.pending);
  column.isBeingFilled = true;
  try {
    for (const spans of passes(index, column, column.pending)) {
      // Live events may have made its texts too large.
      if (!index.has(column)) return undefined;
      const before = 1 - keyCount(column.pending) / keys;
      const report = (share: number): void => {
        index.progress = { property: field.property, share: before + (share * keyCount(spans)) / keys };
      };
      report(0);
      await fillFiles(index, column, spans, mostTextBytes, report);
    }
    await fillLog(index, column, mostTextBytes);
    return column;
  } catch (error) {
    const isTooLarge = (error as { code?: string }).code === NEEDS_SQL;
    // A column with no files must not outlast the lock, or a fold would look for them.
    if (isTooLarge || (hasRows(index.base) && !index.storedIds.includes(column.id))) index.dropColumn(column);
    if (isTooLarge) return undefined;
    throw error;
  } finally {
    column.isBeingFilled = false;
    index.progress = undefined;
  }
}

/** For the rows that only the log has. It needs no lock. */
export async function fillLog(index: PersonIndex, column: PropertyColumn, mostTextBytes: number): Promise<void> {
  const { pendingInLog } = column;
  for (const spans of passes(index, column, pendingInLog)) {
    const wanted = { column, spans, mostTextBytes, report: () => {} };
    fillLogFrom(index, column, await index.read(index.state, (snapshot) => readValues(snapshot, index, wanted)));
  }
  // If more have come meanwhile, it is another list, and all are read again.
  if (column.pendingInLog === pendingInLog) column.pendingInLog = [];
}

function addColumn(index: PersonIndex, field: Field): PropertyColumn {
  const column = index.addColumn(new PropertyColumn(field));
  column[hasRows(index.base) ? "pending" : "pendingInLog"] = index.keySpans;
  return column;
}

async function fillFiles(
  index: PersonIndex,
  column: PropertyColumn,
  spans: readonly KeySpan[],
  mostTextBytes: number,
  report: (share: number) => void,
): Promise<void> {
  const wanted = {
    column,
    spans,
    mostTextBytes,
    report: (share: number) => report(PASS_READING_SHARE * Math.min(1, share)),
  };
  const table = await index.read(index.state, (snapshot) => readValues(snapshot, index, wanted));
  const [newId, oldId] = [newColumnId(column.field), index.base.columns.find(({ id }) => id === column.id)?.id];
  await countingBlocks(
    index,
    (share) => report(PASS_READING_SHARE + (1 - PASS_READING_SHARE) * share),
    (done) =>
      index.context.workers.runOnAll("fillBlocks", { files: index.files, oldId, newId, table, stop: index.stop, done }),
  );
  const pending = column.pending.filter((span) => !spans.includes(span));
  const others = [...index.columns.values()].filter((other) => other !== column && index.storedIds.includes(other.id));
  const columns = [
    ...others.map((other) => ({ column: other, pending: other.pending })),
    { column, pending, id: newId },
  ];
  // The spans that are left may lie in parts that are newer than the base.
  await replaceBase(index, { ...index.base, keyParts: [...index.keys.parts] }, columns, () => {
    if (!index.has(column)) return;
    // Only now, since until now people may have moved from the files to the log.
    fillLogFrom(index, column, table);
    index.log.renameColumn(column.id, newId);
    [column.id, column.pending] = [newId, pending];
  });
  recycle(table);
}

function fillLogFrom(index: PersonIndex, column: PropertyColumn, table: ValueTable): void {
  if (!index.has(column)) return;
  const rows = index.log.rows([column.id]);
  getValues(table, numbersIn(rows, KEY), rows.columns.get(column.id) as Column, (length) => new Uint32Array(length));
}

/** Groups the spans, in the order of the store, so that each group's table fits in memory. */
function passes(
  { keys, context }: PersonIndex,
  { dictionary }: PropertyColumn,
  spans: readonly KeySpan[],
): KeySpan[][] {
  const mostKeys = Math.min(MOST_TABLE_BYTES, TABLE_SHARE * context.cacheBytes) / bytesPerKey(!dictionary);
  const placed = spans.map((span) => ({ span, ...keys.rowOf(span.start) }));
  const groups: KeySpan[][] = [];
  let count = Number.POSITIVE_INFINITY;
  for (const { span } of placed.sort((a, b) => a.batch - b.batch || a.seq - b.seq)) {
    const size = span.end - span.start;
    if (count + size > mostKeys) [groups[groups.length], count] = [[], 0];
    count += size;
    groups[groups.length - 1].push(span);
  }
  return groups;
}
