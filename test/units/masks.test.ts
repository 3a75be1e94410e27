import { expect, test } from "vitest";
import { masker } from "../../src/engines/embedded/scan/filters.ts";
import { clearScratch, clearScratchFor, scratchWords } from "../../src/engines/kernels/scratch.ts";
import { upTo } from "../model/arithmetic.ts";

test("a filter's memory grows with its depth, not with its number of leaves", () => {
  const offsets = new Set();
  const leaf =
    ({ row }) =>
    (size) => {
      const mask = scratchWords(size).fill(0);
      offsets.add(mask.byteOffset);
      mask[row] = 1;
      return mask;
    };
  const evenRows = { type: "any", parts: upTo(50).map((half) => ({ type: "test", row: 2 * half })) };
  clearScratchFor(1 << 20);
  expect([...masker(evenRows, leaf, (size) => size)(100)]).toEqual(upTo(100).map((row) => 1 - (row % 2)));
  expect(offsets.size).toBe(2);
  clearScratch();
});
