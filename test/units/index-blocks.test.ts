import fc from "fast-check";
import { expect, test } from "vitest";
import { PageDecoder, PageEncoder } from "../../src/engines/embedded/blocks/codec.ts";
import { joinSpans, RowKeys, spansOf } from "../../src/engines/embedded/blocks/keys.ts";
import { addCodes, addNumbers, getValues, newValueTable } from "../../src/engines/embedded/blocks/value-table.ts";
import { Cache } from "../../src/engines/embedded/scan/cache.ts";
import { clearScratch } from "../../src/engines/kernels/scratch.ts";

const holds = (...arbitraries) =>
  fc.assert(fc.property(...arbitraries).afterEach(clearScratch), { seed: 1, numRuns: 200 });
const decoderOf = (encoder) => new PageDecoder(new Uint8Array(encoder.bytes()));
/** With runs of every length. */
const inRuns = (value) =>
  fc
    .array(fc.tuple(value, fc.constantFrom(1, 1, 2, 5, 200)), { minLength: 1, maxLength: 20 })
    .map((runs) => runs.flatMap(([value, length]) => new Array(length).fill(value)));

test("codes of every width come back", () =>
  holds(
    fc.integer({ min: 0, max: 32 }).chain((width) => inRuns(fc.integer({ min: 0, max: 2 ** width - 1 }))),
    (codes) => {
      const decoder = decoderOf(new PageEncoder().runs(Uint32Array.from(codes)).plain(Uint32Array.from(codes)));
      expect([[...decoder.runsOfWords()], [...decoder.words()]]).toEqual([codes, codes]);
    },
  ));

test("numbers of every kind come back, and so does their absence", () =>
  holds(
    fc
      .constantFrom(fc.integer(), fc.float(), fc.double(), fc.maxSafeInteger())
      .chain((number) => inRuns(fc.option(number, { nil: Number.NaN }).map((number) => number + 0))),
    (numbers) => {
      expect([...decoderOf(new PageEncoder().runs(Float64Array.from(numbers))).runsOfDoubles()]).toEqual(numbers);
    },
  ));

test("times come back, in any order, from a set-once write's to the year 9999", () => {
  const time = fc.integer({ min: -5e14, max: Date.parse("9999-12-31") });
  const visit = fc
    .tuple(time, fc.array(fc.nat(70_000)))
    .map(([start, offsets]) => [start, ...offsets.map((ms) => start + ms)]);
  holds(fc.array(visit, { minLength: 1 }), (visits) => {
    expect([...decoderOf(new PageEncoder().steps(Float64Array.from(visits.flat()))).steps()]).toEqual(visits.flat());
  });
});

test("times a few seconds apart take two bytes each, and times an hour apart four", () => {
  const bytesEach = (ms) =>
    new PageEncoder().steps(new Float64Array(10_000).map((_, i) => i * ms)).bytes().length / 10_000;
  expect([5_000, 3_600_000].map(bytesEach).map(Math.round)).toEqual([2, 4]);
});

// A row is [batch, seq]. An undo can give an import's rows a `seq` past 2^32, and an implied write has a negative one.
const anyRow = fc.tuple(
  fc.nat(3),
  fc.tuple(fc.constantFrom(0, -20, 2 ** 22 - 20, 5 * 2 ** 32), fc.nat(40)).map(([base, more]) => base + more),
);
const rowsInAnyOrder = fc.uniqueArray(anyRow, { selector: String, minLength: 1, maxLength: 60, size: "max" });
const keysOf = (keys, rows) =>
  keys.keysOf(
    Int32Array.from(rows, ([batch]) => batch),
    Float64Array.from(rows, ([, seq]) => seq),
  );

test("a key gives its row back, also after a restart", () =>
  holds(rowsInAnyOrder, (rows) => {
    const before = new RowKeys([]);
    const keys = keysOf(before, rows);
    const after = new RowKeys(JSON.parse(JSON.stringify(before.parts)));
    expect(Array.from(keys, (key) => Object.values(after.rowOf(key)))).toEqual(rows);
    expect(keysOf(after, rows)).toEqual(keys);
  }));

test("a table gives each key in its spans its value, and leaves the other rows alone", () =>
  holds(rowsInAnyOrder, fc.nat(60), fc.constantFrom(3, 300, 70_000, "numbers"), (rows, cut, holds) => {
    const keys = keysOf(new RowKeys([]), rows);
    const spans = joinSpans(spansOf(keys.subarray(0, cut >> 1)), spansOf(keys.subarray(cut >> 1, cut + 1)));
    const [Type, unset] = holds === "numbers" ? [Float64Array, Number.NaN] : [Uint32Array, 0];
    const given = keys.filter((key) => key % 3 > 0);
    const value = (key) => (holds === "numbers" ? (key % 5) - 2 : 1 + (key % holds));
    const table = newValueTable(spans, holds);
    if (holds === "numbers") addNumbers(table, 0, given, given.map(value));
    else addCodes(table, given, Uint32Array.from(given, value));
    const column = new Type(keys.length).fill(unset);
    getValues(table, keys, column, (length) => new Uint32Array(length));
    const isIn = (key) => key % 3 > 0 && spans.some(({ start, end }) => key >= start && key < end);
    expect([...column]).toEqual(Array.from(keys, (key) => (isIn(key) ? value(key) : unset)));
  }));

test("the cache keeps what was most recently used, within its budget", () => {
  const cache = new Cache(200_000);
  const kept = () => ["a 1", "a 2", "b 1"].filter((key) => cache.get(key));
  cache.set("a 1", {}, 80_000);
  cache.set("a 2", {}, 80_000);
  cache.get("a 1");
  cache.set("b 1", {}, 80_000);
  expect(kept()).toEqual(["a 1", "b 1"]);
  cache.set("b 1", {}, 300_000);
  expect(kept()).toEqual(["a 1"]);
  cache.forget("a");
  expect(kept()).toEqual([]);
});
