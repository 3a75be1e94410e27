import fc from "fast-check";
import { expect, test } from "vitest";
import { merge } from "../../src/engines/embedded/blocks/merge.ts";
import { packedRows } from "../../src/engines/embedded/blocks/rows.ts";
import { keepRows, only, splitByName, without } from "../../src/engines/embedded/blocks/select.ts";
import { sortByPerson } from "../../src/engines/embedded/blocks/sort.ts";
import { List } from "../../src/engines/embedded/scan/list.ts";
import { clearScratch } from "../../src/engines/kernels/scratch.ts";
import { thinningFor } from "../../src/engines/kernels/thinning.ts";
import { matchPeople } from "../../src/engines/kernels/timelines.ts";
import { DAY, HOUR, ORIGIN } from "../support/calls.ts";

const holds = (...arbitraries) =>
  fc.assert(fc.property(...arbitraries).afterEach(clearScratch), { seed: 1, numRuns: 200 });

// A row is [slot, time, code].
const IDS = ["time", "codes"];
const byPerson = (a, b) => a[0] - b[0] || a[1] - b[1];
const anySlot = fc.oneof(fc.nat(3), fc.nat(60), fc.nat(2 ** 31 - 1));
const upTo = (maxLength) =>
  fc.array(fc.tuple(anySlot, fc.integer({ min: -9, max: 9 }), fc.nat(3)), { maxLength, size: "max" });
const sortedUpTo = (maxLength) => upTo(maxLength).map((rows) => rows.toSorted(byPerson));
const somePeople = fc.uniqueArray(fc.nat(60), { maxLength: 30 }).map((people) => Uint32Array.from(people).sort());
const column = (Type, rows, place) => Type.from(rows, (row) => row[place]);

function listOf(rows) {
  const slots = [...new Set(rows.map(([slot]) => slot))];
  const offsets = [...slots.map((slot) => rows.findIndex((row) => row[0] === slot)), rows.length];
  const columns = new Map([
    ["time", column(Float64Array, rows, 1)],
    ["codes", column(Uint32Array, rows, 2)],
  ]);
  return packedRows(Uint32Array.from(slots), Uint32Array.from(offsets), columns);
}

const rowsOf = ({ slots, starts, ends, columns }) =>
  [...slots].flatMap((slot, i) =>
    Array.from({ length: ends[i] - starts[i] }, (_, row) => [
      slot,
      ...IDS.map((id) => columns.get(id)[starts[i] + row]),
    ]),
  );

test("rows sort by person and time", () =>
  holds(upTo(300), (rows) => {
    const places = Uint32Array.from(rows.keys());
    const { order, slots, ends } = sortByPerson(places, column(Uint32Array, rows, 0), column(Float64Array, rows, 1));
    const sorted = rows.toSorted(byPerson);
    expect(Array.from(order, (row) => rows[row])).toEqual(sorted);
    expect([slots, ends]).toEqual([listOf(sorted).slots, listOf(sorted).ends]);
  }));

test("merged lists have every row, with its code", () =>
  holds(sortedUpTo(300), sortedUpTo(150), somePeople, (a, b, left) => {
    const staying = a.filter(([slot]) => !left.includes(slot));
    expect(rowsOf(merge(without(listOf(a), left), listOf(b), IDS))).toEqual([...staying, ...b].sort(byPerson));
  }));

test("a list gives some of its people, and some of its rows", () =>
  holds(sortedUpTo(150), somePeople, (rows, people) => {
    const [some, own] = [only(listOf(rows), people), rows.filter(([slot]) => people.includes(slot))];
    expect(rowsOf(some)).toEqual(own);
    const codes = some.columns.get("codes");
    const [odd, twos] = [own.filter((row) => row[2] % 2 === 1), own.filter((row) => row[2] === 2)];
    const isOdd = codes.map((code) => code % 2);
    expect(rowsOf(keepRows(some, IDS, isOdd))).toEqual(odd);
    const named = { ...some, columns: new Map([...some.columns, ["name", codes]]) };
    expect(splitByName(named, Uint8Array.of(0, 1, 2, 1), [IDS, IDS]).map(rowsOf)).toEqual([odd, twos]);
  }));

test("people are matched to their rows, whether they are few or many", () =>
  holds(sortedUpTo(300), fc.uniqueArray(anySlot, { maxLength: 40 }), (rows, people) => {
    const slots = Uint32Array.from(people).sort();
    const { starts, ends } = matchPeople(slots, listOf(rows));
    expect(Array.from(slots, (_, i) => rows.slice(starts[i], ends[i]))).toEqual(
      Array.from(slots, (own) => rows.filter(([slot]) => slot === own)),
    );
  }));

test("a cached list takes in changes, and each version that is kept stays as it was", () => {
  const change = fc.record({
    added: sortedUpTo(6),
    cleared: fc.subarray([0, 1, 2, 3, 7, 30]),
    isKept: fc.boolean(),
    from: fc.nat(),
  });
  holds(sortedUpTo(300), fc.array(change, { maxLength: 12, size: "max" }), (first, changes) => {
    const versions = [{ list: List.of(listOf(first), IDS, 0), rows: first }];
    for (const { added, cleared, isKept, from } of changes) {
      const [{ list, rows }] = isKept
        ? versions.slice(from % versions.length)
        : versions.splice(from % versions.length, 1);
      const next = { position: list.position + 1, ids: IDS, cleared: Uint32Array.from(cleared), added: listOf(added) };
      const staying = rows.filter(([slot]) => !cleared.includes(slot));
      versions.push({ list: list.after(next, isKept), rows: [...staying, ...added].sort(byPerson) });
      clearScratch();
    }
    expect(versions.map(({ list }) => rowsOf(list.rows))).toEqual(versions.map(({ rows }) => rows));
  });
});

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
