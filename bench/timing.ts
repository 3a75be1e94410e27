export interface Timed<Result> {
  readonly ms: number;
  readonly result: Result;
}

export interface Repeated<Result> {
  readonly firstMs: number;
  /** The median of the runs after the first. */
  readonly warmMs: number;
  /** Of every run, so that a wrong answer from a cold or a warm path is seen. */
  readonly results: readonly Result[];
}

/** Odd, so that the median is one of the runs. */
export const WARM_RUNS = 21;
export const IMPORT_RUNS = 3;

export async function timed<Result>(work: () => Promise<Result>): Promise<Timed<Result>> {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

export async function repeated<Result>(work: () => Promise<Result>): Promise<Repeated<Result>> {
  const runs: Timed<Result>[] = [];
  for (let run = 0; run <= WARM_RUNS; run++) runs.push(await timed(work));
  const [firstMs, ...warm] = runs.map((run) => run.ms);
  return { firstMs, warmMs: median(warm), results: runs.map((run) => run.result) };
}

export function median(times: readonly number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1];
}
