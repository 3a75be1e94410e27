import fc from "fast-check";
import { expect, test } from "vitest";
import { runsOf } from "../../src/engines/embedded/index/block-codec.ts";
import { sortByPerson } from "../../src/engines/embedded/index/row-order.ts";
import { splitByCode } from "../../src/engines/embedded/scan/by-value.ts";
import { mergeLists } from "../../src/engines/embedded/scan/merge.ts";
import { only, without } from "../../src/engines/embedded/scan/slot-sets.ts";
import { thinningFor } from "../../src/engines/kernels/thinning.ts";
import { packedTimelines } from "../../src/engines/kernels/timelines.ts";
import { DAY, HOUR, ORIGIN } from "../support/calls.ts";

const holds = (...arbitraries) => fc.assert(fc.property(...arbitraries), { seed: 1, numRuns: 200 });

// A row is [slot, time, key].
const byPerson = (a, b) => a[0] - b[0] || a[1] - b[1];
const anySlot = fc.oneof(fc.nat(3), fc.nat(60), fc.nat(2 ** 31 - 1));
const anyRows = fc.array(fc.tuple(anySlot, fc.integer({ min: -9, max: 9 }), fc.nat(3)), {
  maxLength: 150,
  size: "max",
});
const sortedRows = anyRows.map((rows) => rows.toSorted(byPerson));
const column = (Type, rows, place) => Type.from(rows, (row) => row[place]);

function listOf(rows) {
  const slots = [...new Set(rows.map(([slot]) => slot))];
  const offsets = [...slots.map((slot) => rows.findIndex((row) => row[0] === slot)), rows.length];
  const [times, keys] = [1, 2].map((place) => column(Float64Array, rows, place));
  return packedTimelines(Uint32Array.from(slots), Uint32Array.from(offsets), times, keys);
}

const rowsOf = ({ slots, starts, ends, times, keys }, key) =>
  [...slots].flatMap((slot, i) =>
    Array.from(times.subarray(starts[i], ends[i]), (time, row) => [slot, time, key ?? keys[starts[i] + row]]),
  );

test("rows sort by person and time, and ties stay as they came", () =>
  holds(anyRows, (rows) => {
    const order = sortByPerson(column(Uint32Array, rows, 0), column(Float64Array, rows, 1));
    expect(Array.from(order, (row) => rows[row])).toEqual(rows.toSorted(byPerson));
  }));

test("merged lists have every row, with its key", () =>
  holds(fc.array(sortedRows, { maxLength: 4 }), (lists) => {
    expect(rowsOf(mergeLists(lists.map(listOf)))).toEqual(lists.flat().sort(byPerson));
  }));

test("a list parts into some people and the rest", () =>
  holds(sortedRows, fc.uniqueArray(fc.nat(60), { maxLength: 30 }), (rows, people) => {
    const slots = Uint32Array.from(people).sort();
    expect(rowsOf(only(listOf(rows), slots))).toEqual(rows.filter(([slot]) => people.includes(slot)));
    expect(rowsOf(without(listOf(rows), slots))).toEqual(rows.filter(([slot]) => !people.includes(slot)));
  }));

test("a list splits into one for each value that is set", () =>
  holds(sortedRows, (rows) => {
    const lists = splitByCode(listOf(rows), runsOf(column(Uint32Array, rows, 2)));
    expect([...lists].flatMap(([code, list]) => rowsOf(list, code))).toEqual(
      rows.filter((row) => row[2] !== 0).sort((a, b) => a[2] - b[2]),
    );
  }));

test.each([
  ["weeks", [0, 7 * DAY, 14 * DAY], 7 * DAY],
  ["days at +05:45", [-5.75 * HOUR, DAY - 5.75 * HOUR], DAY],
  ["days over a change of the clocks", [0, DAY, 2 * DAY - HOUR], HOUR],
  ["days over a change of half an hour", [0, DAY + HOUR / 2], HOUR / 4],
  ["days over a change from local mean time", [0, DAY + 561_000], undefined],
])("%s are thinned by a grain that no edge cuts", (_, edges, grainMs) => {
  const thinning = thinningFor(
    "last",
    edges.map((edge) => ORIGIN + edge),
  );
  expect(thinning).toEqual(grainMs && { keeps: "last", grainMs, originMs: (ORIGIN + edges[0]) % grainMs });
});
