import { MOMENTS, SQUARES, WITH_REST } from "../../../query/kinds/change/plan.ts";
import { QUESTION_LIMITS } from "../../../query/limits.ts";
import { scratchDoubles } from "../scratch.ts";
import type { Split } from "../timelines.ts";
import type { Items } from "./items.ts";

/** One more than may be shown, so that too many can be told. Any further values share the last row. */
const MOST_ROWS = QUESTION_LIMITS.changeValues + 1;

/** By key. */
export type MomentsState = Map<number, Float64Array>;

/** The four numbers of each person, over all their items. Where items are not counted, the last two are 0. */
export function totalsOf({ bounds, amounts }: Items, isRatio: boolean): Float64Array {
  const totals = scratchDoubles(bounds.length);
  for (let at = 0; at < bounds.length; at += 4) {
    for (let period = 0; period < 2; period++) {
      const start = bounds[at + 2 * period];
      const end = bounds[at + 2 * period + 1];
      let amount = amounts ? 0 : end - start;
      if (amounts) for (let item = start; item < end; item++) amount += amounts[item];
      totals[at + period] = amount;
      totals[at + 2 + period] = isRatio ? end - start : 0;
    }
  }
  return totals;
}

/** The moments of each value of one property. */
export class MomentsTable {
  readonly #isRatio: boolean;
  readonly #cells = new Float64Array(MOST_ROWS * MOMENTS);
  readonly #rowsByKey = new Map<number, number>();
  /** -1 is not yet known. */
  #rowsByCode: Int32Array | undefined;
  /** One person's four numbers under each row, which are 0 between people. */
  readonly #own = new Float64Array(4 * MOST_ROWS);
  readonly #touched = new Int32Array(MOST_ROWS + 1);

  constructor(isRatio: boolean) {
    this.#isRatio = isRatio;
  }

  /** For everyone, under one key. */
  addWhole(totals: Float64Array): void {
    const row = this.#rowOf(0);
    for (let at = 0; at < totals.length; at += 4) addSquares(this.#cells, row * MOMENTS, totals, at, this.#isRatio);
  }

  add({ bounds, amounts }: Items, totals: Float64Array, codes: Uint32Array, { keys }: Split): void {
    this.#rowsByCode ??= new Int32Array(keys.length).fill(-1);
    const [rows, cells, own, touched, isRatio] = [
      this.#rowsByCode,
      this.#cells,
      this.#own,
      this.#touched,
      this.#isRatio,
    ];
    for (let at = 0; at < bounds.length; at += 4) {
      const start = bounds[at] | 0;
      const end = bounds[at + 1] | 0;
      const laterStart = bounds[at + 2] | 0;
      const laterEnd = bounds[at + 3] | 0;
      if (start === end && laterStart === laterEnd) continue;

      // Most properties, such as a country, have one value for a whole person.
      const first = codes[start < end ? start : laterStart];
      if (areAll(codes, start, end, first) && areAll(codes, laterStart, laterEnd, first)) {
        if (rows[first] < 0) rows[first] = this.#rowOf(keys[first]);
        addSquares(cells, rows[first] * MOMENTS, totals, at, isRatio);
        continue;
      }

      let count = 0;
      for (let period = 0; period < 2; period++) {
        const last = period === 0 ? end : laterEnd;
        for (let item = period === 0 ? start : laterStart; item < last; item++) {
          const code = codes[item];
          if (rows[code] < 0) rows[code] = this.#rowOf(keys[code]);
          const place = rows[code] << 2;
          // Writing always, and stepping only for a new row, avoids an unpredictable branch.
          touched[count] = place;
          count += +(own[place + 2] + own[place + 3] === 0);
          own[place + 2 + period]++;
          if (amounts) own[place + period] += amounts[item];
        }
      }
      for (let i = 0; i < count; i++) {
        const place = touched[i];
        if (!amounts) {
          own[place] = own[place + 2];
          own[place + 1] = own[place + 3];
        }
        addSquares(cells, (place >> 2) * MOMENTS, own, place, isRatio);
        addWithRest(cells, (place >> 2) * MOMENTS + WITH_REST, own, place, totals, at, isRatio);
        own[place] = own[place + 1] = own[place + 2] = own[place + 3] = 0;
      }
    }
  }

  get hasTooMany(): boolean {
    return this.#rowsByKey.size === MOST_ROWS;
  }

  state(): MomentsState {
    return new Map(
      Array.from(this.#rowsByKey, ([key, row]) => [key, this.#cells.slice(row * MOMENTS, (row + 1) * MOMENTS)]),
    );
  }

  merge(state: MomentsState): void {
    for (const [key, moments] of state) {
      const first = this.#rowOf(key) * MOMENTS;
      for (let i = 0; i < MOMENTS; i++) this.#cells[first + i] += moments[i];
    }
  }

  #rowOf(key: number): number {
    if (!this.#rowsByKey.has(key) && !this.hasTooMany) this.#rowsByKey.set(key, this.#rowsByKey.size);
    return this.#rowsByKey.get(key) ?? MOST_ROWS - 1;
  }
}

function areAll(codes: Uint32Array, start: number, end: number, code: number): boolean {
  for (let item = start; item < end; item++) if (codes[item] !== code) return false;
  return true;
}

/** Adds the sums and the squares of the four numbers from `at`. It is written out, since loops this short are slow. */
function addSquares(cells: Float64Array, row: number, numbers: Float64Array, at: number, isRatio: boolean): void {
  const a = numbers[at];
  const b = numbers[at + 1];
  const squares = row + SQUARES;
  cells[row] += a;
  cells[row + 1] += b;
  cells[squares] += a * a;
  cells[squares + 1] += a * b;
  cells[squares + 5] += b * b;
  if (!isRatio) return;
  const c = numbers[at + 2];
  const d = numbers[at + 3];
  cells[row + 2] += c;
  cells[row + 3] += d;
  cells[squares + 2] += a * c;
  cells[squares + 3] += a * d;
  cells[squares + 6] += b * c;
  cells[squares + 7] += b * d;
  cells[squares + 10] += c * c;
  cells[squares + 11] += c * d;
  cells[squares + 15] += d * d;
}

function addWithRest(
  cells: Float64Array,
  first: number,
  own: Float64Array,
  place: number,
  totals: Float64Array,
  at: number,
  isRatio: boolean,
): void {
  const a = totals[at] - own[place];
  const b = totals[at + 1] - own[place + 1];
  for (let j = 0, count = isRatio ? 4 : 2; j < count; j++) {
    const number = own[place + j];
    cells[first + 4 * j] += number * a;
    cells[first + 4 * j + 1] += number * b;
    if (!isRatio) continue;
    cells[first + 4 * j + 2] += number * (totals[at + 2] - own[place + 2]);
    cells[first + 4 * j + 3] += number * (totals[at + 3] - own[place + 3]);
  }
}
