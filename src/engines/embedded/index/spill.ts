import { closeSync, openSync, readSync, writeSync } from "node:fs";
import { encodeCodes, encodeTimes } from "./block-codec.ts";
import { type Column, columnTypes, hasProperties, type Part } from "./parts.ts";
import { dealRows, picked, sortByPerson } from "./row-order.ts";

// The workers' half of a build. Rows come in no order, so each batch is dealt into blocks and put in a scratch file.
// Then each block is read back, sorted and encoded. Neither step holds more than a batch or a block.

export interface Spill {
  readonly path: string;
  readonly parts: readonly Part[];
}

/** One block's rows in one batch. A batch lies at `offset`, a column at a time, each in order of block. */
export interface Piece {
  readonly offset: number;
  readonly batchRows: number;
  readonly firstRow: number;
  readonly rows: number;
}

/** Gives a piece for each block. */
export function spillBatch({ path }: Spill, offset: number, columns: readonly Column[], blocks: number): Piece[] {
  const batchRows = columns[0].length;
  const dealt = dealRows(columns[0] as Uint32Array, 0, batchRows, blocks);
  const order = new Uint32Array(dealt[0].buffer);
  withFile(path, (file) => {
    let position = offset;
    for (const column of columns) {
      const bytes = new Uint8Array(picked(column, order).buffer);
      for (let done = 0; done < bytes.length; )
        done += writeSync(file, bytes, done, bytes.length - done, position + done);
      position += bytes.length;
    }
  });
  return dealt.map(({ byteOffset, length }) => ({ offset, batchRows, firstRow: byteOffset / 4, rows: length }));
}

/** The block's bytes for each part. */
export function encodeBlock({ path, parts }: Spill, pieces: readonly Piece[]): ArrayBufferView[] {
  const blockRows = pieces.reduce((sum, { rows }) => sum + rows, 0);
  const columns = columnTypes(parts).map((Type) => new Type(blockRows));
  withFile(path, (file) => {
    let row = 0;
    for (const { offset, batchRows, firstRow, rows } of pieces) {
      let position = offset;
      for (const column of columns) {
        const width = column.BYTES_PER_ELEMENT;
        if (readSync(file, column, row * width, rows * width, position + firstRow * width) < rows * width)
          throw new Error(`${path} was cut short.`);
        position += batchRows * width;
      }
      row += rows;
    }
  });

  const [slots, times, ...rest] = columns as [Uint32Array, Float64Array, ...Column[]];
  // Columns that are built at different times must agree on the order of a person's events at one time.
  const [batches, seqs] = rest.slice(-2);
  const order = sortByPerson(
    slots,
    times,
    hasProperties(parts) ? (a, b) => batches[a] - batches[b] || seqs[a] - seqs[b] : undefined,
  );
  return parts.map(({ holds }) => {
    if (holds === "times") return encodeTimes(picked(slots, order), picked(times, order));
    const column = picked(rest.shift() as Column, order);
    return holds === "codes" ? encodeCodes(column as Uint32Array) : column;
  });
}

function withFile(path: string, work: (file: number) => void): void {
  const file = openSync(path, "r+");
  try {
    work(file);
  } finally {
    closeSync(file);
  }
}
