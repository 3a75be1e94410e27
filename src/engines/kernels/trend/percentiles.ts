import quickselect from "quickselect";
import type { Metric, Series } from "../../../query/kinds/trend/plan.ts";
import { interpolated, rankOf } from "../../../query/kinds/trend/series.ts";
import type { Buckets } from "../buckets.ts";
import { GroupCells } from "../group-cells.ts";
import { MemoryBudget } from "../memory-budget.ts";
import { scratchDoubles, scratchWords } from "../scratch.ts";
import type { Timelines } from "../timelines.ts";
import { Measure, type MeasureState } from "./measures.ts";

/** Some numbers, each with its cell: its group's row times the number of buckets, plus its bucket. */
interface Chunk {
  readonly cells: Uint32Array;
  readonly numbers: Float64Array;
}

interface PercentileState extends MeasureState {
  readonly chunks: readonly Chunk[];
}

const NUMBER_BYTES = 8;
const CHUNK_ROW_BYTES = NUMBER_BYTES + 4;

/** It is exact, so it keeps every number until all blocks are in. */
export class Percentiles extends Measure {
  readonly #chunks: Chunk[] = [];
  /** The numbers by cell. Those of a cell lie from its offset up to the next. */
  #sorted: { readonly offsets: Uint32Array; readonly numbers: Float64Array } | undefined;
  /** Finding a total mixes the numbers of its buckets, so a row is worked out only once. */
  readonly #series = new Map<number, Series>();

  constructor(metric: Metric, buckets: Buckets, shown: readonly number[] | null) {
    super(metric, buckets, new GroupCells(1, shown));
  }

  add({ starts, ends, times, values }: Timelines, keys?: Float64Array): void {
    const { groups, buckets } = this;
    const [cells, numbers] = [scratchWords(times.length), scratchDoubles(times.length)];
    let count = 0;
    for (let person = 0; person < starts.length; person++) {
      for (let i = starts[person]; i < ends[person]; i++) {
        if (times[i] < buckets.start || times[i] >= buckets.end) continue;
        cells[count] = (keys ? groups.rowOf(keys[i]) : 0) * buckets.count + buckets.indexOf(times[i]);
        numbers[count] = (values as Float64Array)[i];
        count += +!Number.isNaN(numbers[count]);
      }
    }
    MemoryBudget.spend(CHUNK_ROW_BYTES * count);
    this.#chunks.push({ cells: cells.slice(0, count), numbers: numbers.slice(0, count) });
  }

  override state(): PercentileState {
    return { ...super.state(), chunks: this.#chunks };
  }

  override merge({ keys, chunks }: PercentileState): void {
    const { count } = this.buckets;
    const shifts = Array.from(keys, (key, row) => (this.groups.rowOf(key) - row) * count);
    for (const chunk of chunks) {
      const { cells } = chunk;
      MemoryBudget.spend((CHUNK_ROW_BYTES + NUMBER_BYTES) * cells.length);
      for (let i = 0; i < cells.length; i++) cells[i] += shifts[(cells[i] / count) | 0];
      this.#chunks.push(chunk);
    }
  }

  seriesOf(key: number): Series {
    const [row, { count }] = [this.groups.rowOf(key), this.buckets];
    const known = this.#series.get(row);
    if (known) return known;
    this.#sorted ??= byCell(this.#chunks, this.groups.size * count);
    const { offsets, numbers } = this.#sorted;
    const over = (first: number, end: number): number | null =>
      end < offsets.length ? percentile(numbers.subarray(offsets[first], offsets[end]), this.metric.p as number) : null;
    const values = Array.from({ length: count }, (_, bucket) => over(row * count + bucket, row * count + bucket + 1));
    if (count === 1) return { values, total: values[0] };
    const series = { values, total: over(row * count, (row + 1) * count) };
    this.#series.set(row, series);
    return series;
  }
}

function byCell(chunks: readonly Chunk[], cellCount: number): { offsets: Uint32Array; numbers: Float64Array } {
  const offsets = new Uint32Array(cellCount + 1);
  for (const { cells } of chunks) for (let i = 0; i < cells.length; i++) offsets[cells[i] + 1]++;
  for (let cell = 1; cell <= cellCount; cell++) offsets[cell] += offsets[cell - 1];
  const [next, sorted] = [offsets.slice(), new Float64Array(offsets[cellCount])];
  for (const { cells, numbers } of chunks) for (let i = 0; i < cells.length; i++) sorted[next[cells[i]]++] = numbers[i];
  return { offsets, numbers: sorted };
}

function percentile(numbers: Float64Array, p: number): number | null {
  if (numbers.length === 0) return null;
  const rank = rankOf(p, numbers.length);
  const [lower, upper] = [Math.floor(rank), Math.ceil(rank)].map((place) => {
    quickselect(numbers as unknown as number[], place);
    return numbers[place];
  });
  return interpolated(rank, lower, upper);
}
