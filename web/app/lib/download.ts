import { csvOf, type RowCell } from "../../../src/query/csv.ts";

/** Saves rows, header first. The byte-order mark is what tells Excel that they are UTF-8. */
export function downloadCsv(name: string, rows: readonly (readonly RowCell[])[]): void {
  download(`${name}.csv`, new Blob(["\ufeff", csvOf(rows)], { type: "text/csv" }));
}

export function download(name: string, file: Blob): void {
  const url = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
