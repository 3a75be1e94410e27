import { isIP } from "node:net";
import type { Reject } from "../../../model/facts.ts";
import { fieldValuesIn, recordsNamed } from "../../../model/group-calls.ts";
import { quoted } from "../../../model/text.ts";
import { redact } from "../../calls/rejects.ts";
import { REMOVED } from "../../calls/secrets.ts";
import { isPrivateColumn } from "../inference/column-names.ts";
import type { AmendReject } from "../tables/bad-rows.ts";
import type { Column, Origin, Table } from "../tables/table.ts";

/** Gives each reject of a table of records its record's name, and takes out what the table's good rows lose too. */
export function amendRecordRejects(table: Table, unit: string, keyColumn: Column): AmendReject {
  const dropped = table.columns.filter(({ name, index }) => index !== keyColumn.index && isPrivateColumn(name));
  const shapes = new Set(keyColumn.sample.map(shapeOf));

  /** In a row with too many or too few cells, the key may have moved. It is the nearest cell that looks like one. */
  const strayKey = (origin: Origin): unknown => {
    const cells = cellsOf(origin, table);
    if (!cells) return fieldValuesIn(origin.raw)(keyColumn.name)[0];
    const { index } = keyColumn;
    const shift = index === 0 ? 0 : cells.length - table.columns.length;
    const nearest =
      shift < 0 ? cells.slice(Math.max(0, index + shift), index + 1).reverse() : cells.slice(index, index + shift + 1);
    return nearest.find((cell) => shapes.has(shapeOf(cell.trim()))) ?? nearest[0];
  };

  const withoutDropped = (reject: Reject, origin: Origin): Reject => {
    const cells = cellsOf(origin, table) ?? [];
    const linesUp = cells.length === table.columns.length;
    const hidden = cells.filter(
      (cell, i) => isIP(cell.trim()) || (linesUp && dropped.some(({ index }) => index === i)),
    );
    const spelled = hidden.map((cell) => cell.trim().replaceAll('"', '""')).filter((cell) => cell.length > 1);
    const raw = redact(spelled.reduce((text, cell) => text.replaceAll(cell, REMOVED), origin.raw));
    return { ...reject, raw, reason: reject.reason.replace(quoted(origin.raw), () => quoted(raw)) };
  };

  return (reject, origin, { key, column }) => {
    // Only a row that has no cells is rejected without naming a column.
    const records = recordsNamed(unit, [column === null ? strayKey(origin) : (key ?? "")]);
    return { ...(dropped.length > 0 ? withoutDropped(reject, origin) : reject), records };
  };
}

/** `undefined` unless the table is text. */
function cellsOf({ raw, cells }: Origin, { delimiter }: Table): readonly string[] | undefined {
  if (delimiter === undefined) return undefined;
  return cells?.length ? cells : raw.replaceAll('"', "").split(delimiter);
}

/** `AB-12` and `XYZ-7` have one shape. */
function shapeOf(key: string): string {
  return key
    .replace(/\p{Lu}+/gu, "A")
    .replace(/\p{Ll}+/gu, "a")
    .replace(/\d+/g, "9");
}
