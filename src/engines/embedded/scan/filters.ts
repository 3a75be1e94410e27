import { type Filter, foldFilter, numberTest, type Test, valueTest } from "../../../query/expr/filter.ts";
import { scratchWords } from "../../kernels/scratch.ts";
import { type Column, entryOf, isListCode, type Rows } from "../blocks/rows.ts";
import type { Mask } from "../blocks/select.ts";
import type { Texts } from "./dictionary.ts";

/** Cells, and the stretches of them that count. Other cells may hold anything, and so may the mask for them. */
export interface Cells extends Pick<Rows, "starts" | "ends"> {
  readonly column: Column;
}

/** Where a test finds its values: codes of these texts, or with none, plain numbers. */
export interface Tested<Input> {
  readonly texts: Texts | undefined;
  read(input: Input): Cells;
}

const [UNTESTED, FAILS] = [0, 2];

/** For a filter that has at least one test. */
export function masker<Input>(filter: Filter, sourceOf: (test: Test) => Tested<Input>): (input: Input) => Mask {
  return foldFilter<(input: Input) => Mask>(filter, {
    test(test) {
      const { texts, read } = sourceOf(test);
      const maskOf = texts ? codeMasker(test, texts) : numberMasker(test);
      return (input) => maskOf(read(input));
    },
    all: (parts) => (input) => parts.map((part) => part(input)).reduce(both),
    not: (part) => (input) => opposite(part(input)),
  });
}

function both(mask: Mask, other: Mask): Mask {
  for (let i = 0; i < mask.length; i++) mask[i] &= other[i];
  return mask;
}

function opposite(mask: Mask): Mask {
  for (let i = 0; i < mask.length; i++) mask[i] ^= 1;
  return mask;
}

/** Tests each different value once, when it is first met. */
function codeMasker(test: Test, texts: Texts): (cells: Cells) => Mask {
  const passes = valueTest(test);
  const verdicts = new Uint8Array(2 * (texts.size + 1));
  const judge = (code: number): number =>
    code !== 0 && passes(texts.textAt(entryOf(code)), isListCode(code)) ? 1 : FAILS;
  return (cells) => maskOfCodes(cells, verdicts, judge);
}

function maskOfCodes({ starts, ends, column }: Cells, verdicts: Uint8Array, judge: (code: number) => number): Mask {
  const mask = scratchWords(column.length);
  for (let i = 0; i < starts.length; i++) {
    for (let row = starts[i] | 0, end = ends[i] | 0; row < end; row++) {
      const code = column[row];
      if (verdicts[code] === UNTESTED) verdicts[code] = judge(code);
      mask[row] = verdicts[code] & 1;
    }
  }
  return mask;
}

function numberMasker(test: Test): (cells: Cells) => Mask {
  const passes = numberTest(test);
  return ({ column }) => {
    const mask = scratchWords(column.length);
    for (let row = 0; row < column.length; row++) mask[row] = +passes(column[row]);
    return mask;
  };
}
