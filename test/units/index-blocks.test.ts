import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pack, Unpacker } from "../../src/engines/embedded/index/bit-packing.ts";
import { decodeTimes, encodeTimes } from "../../src/engines/embedded/index/block-codec.ts";
import { sectionCount } from "../../src/engines/embedded/index/parts.ts";
import { SectionWriter } from "../../src/engines/embedded/index/section-file.ts";
import { IndexFiles } from "../../src/engines/embedded/scan/index-files.ts";
import { withTempFolder } from "../support/temp-project.ts";

const SEEDED = { seed: 1, numRuns: 200 };

test("packed numbers of every width come back", () => {
  const ofWidth = fc
    .integer({ min: 0, max: 32 })
    .chain((width) => fc.uint32Array({ max: 2 ** width - 1, maxLength: 100, size: "max" }));
  fc.assert(
    fc.property(ofWidth, (values) => {
      expect(new Unpacker(new Uint8Array(pack(values).slice().buffer)).next()).toEqual(values);
    }),
    SEEDED,
  );
  expect(pack(new Uint32Array(32_000).fill(5)).byteLength).toBe(4 + 1_000 + (3 * 32_000) / 8);
});

test("times from the year 1 to 9999 come back", () => {
  const row = fc.tuple(fc.nat(5), fc.integer({ min: Date.parse("0001-01-01"), max: Date.parse("9999-12-31") }));
  fc.assert(
    fc.property(fc.array(row, { minLength: 1, maxLength: 100, size: "max" }), (rows) => {
      rows.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
      const bytes = encodeTimes(
        Uint32Array.from(rows, ([slot]) => slot),
        Float64Array.from(rows, ([, time]) => time),
      );
      const { slots, offsets, times } = decodeTimes(new Uint8Array(bytes));
      expect(
        [...slots].flatMap((slot, i) => [...times.subarray(offsets[i], offsets[i + 1])].map((time) => [slot, time])),
      ).toEqual(rows);
    }),
    SEEDED,
  );
});

test("the cache keeps the most recently used columns, within its budget", () =>
  withTempFolder(async (folder) => {
    const path = join(folder, "prices.numbers");
    const file = await SectionWriter.create(path, sectionCount(3));
    for (let block = 0; block < 3; block++) await file.write(block, new Float64Array(10_000).fill(block));
    await file.finish();

    const files = new IndexFiles(3, 200_000);
    const [first, second] = [files.numbers(path, 0), files.numbers(path, 1)];
    expect(files.numbers(path, 0)).toBe(first);
    files.numbers(path, 2);
    expect(files.numbers(path, 0)).toBe(first);
    expect(files.numbers(path, 1)).not.toBe(second);
    expect(files.numbers(path, 1)).toEqual(second);
  }));
