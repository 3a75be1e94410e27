import { numberIn } from "../../../model/values.ts";
import { type Filter, numberTest, valueTest } from "../../../query/filter.ts";
import { entryOf, isListCode } from "../index/parts.ts";
import type { Texts } from "./dictionary.ts";

/** Clears `keep` for the rows that fail a filter. */
export type RowFilter<Column> = (column: Column, keep: Uint8Array) => void;

const UNTESTED = 2;

/** Tests each different value once, when it is first met. */
export function codeFilter(filter: Filter, texts: Texts): RowFilter<Uint32Array> {
  const test = valueTest(filter);
  const verdicts = new Uint8Array(2 * (texts.size + 1)).fill(UNTESTED);
  const judge = (code: number): number =>
    Number(test(code === 0 ? null : texts.textAt(entryOf(code)), isListCode(code)));
  return (codes, keep) => {
    for (let row = 0; row < codes.length; row++) {
      const code = codes[row];
      if (verdicts[code] === UNTESTED) verdicts[code] = judge(code);
      keep[row] &= verdicts[code];
    }
  };
}

export function numberFilter(filter: Filter): RowFilter<Float64Array> {
  const test = numberTest(filter);
  return (numbers, keep) => {
    for (let row = 0; row < numbers.length; row++) if (!test(numbers[row])) keep[row] = 0;
  };
}

/** The number behind each code, or NaN. */
export function numbersOfCodes(codes: Uint32Array, texts: Texts): Float64Array {
  const numbers = new Float64Array(codes.length);
  for (let row = 0; row < codes.length; row++) {
    if (row > 0 && codes[row] === codes[row - 1]) numbers[row] = numbers[row - 1];
    else numbers[row] = codes[row] === 0 ? Number.NaN : numberIn(texts.textAt(entryOf(codes[row])));
  }
  return numbers;
}
