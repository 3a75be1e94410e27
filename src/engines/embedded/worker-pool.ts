import { createRequire } from "node:module";
import pLimit from "p-limit";
import { Piscina } from "piscina";
import { type ErrorKind, FootfallError } from "../../model/errors.ts";
import type { Tasks } from "./tasks.ts";
import type { Steps } from "./time-slicer.ts";

export type TaskName = keyof Tasks;
type Input<Name extends TaskName> = Parameters<Tasks[Name]>[0];
type Output<Name extends TaskName> = ReturnType<Tasks[Name]> extends Steps<infer Last> ? Last : ReturnType<Tasks[Name]>;

/** A thread shares its time among this many. Each holds memory, so any more wait in line. */
const TASKS_AT_ONCE = 32;
/** A closed folder's threads wait this long for the next folder, which then starts none and finds their code compiled. */
const IDLE_MS = 5_000;
const idleThreads = new Map<Piscina, NodeJS.Timeout>();

export type Reply = { output: unknown } | { error: { code: string; kind: ErrorKind; message: string } };

/** Each task brings its settings, since a thread can outlive the folder that started it. */
export interface TaskMessage {
  readonly task: TaskName;
  readonly input: unknown;
  readonly thread: number;
  readonly settings: PoolSettings;
}

interface PoolSettings {
  readonly threads: number;
  readonly blocks: number;
  readonly questionBytes: number;
  /** For all threads together. */
  readonly cacheBytes: number;
}

/**
 * The worker threads, started on first use and shared by a folder's projects.
 * A block always goes to the same thread, which can therefore cache it.
 */
export class WorkerPool {
  readonly blocks: number;
  readonly count: number;
  readonly #settings: PoolSettings;
  readonly #threads: Piscina[] = [];
  #nextThread = 0;

  constructor(settings: PoolSettings) {
    this.blocks = settings.blocks;
    this.count = Math.min(settings.threads, settings.blocks);
    this.#settings = { ...settings, threads: this.count };
  }

  /** A thread takes a fifth of a second to start, which can pass while the catalog is read. */
  start(): void {
    while (this.#threads.length < this.count) this.#threads.push(takeThread());
  }

  /** Even if one fails, it waits for all, since the others may be writing files. */
  async runOnAll<Name extends TaskName>(task: Name, input: Input<Name>, atOnce = this.count): Promise<Output<Name>[]> {
    const inTurn = pLimit(atOnce);
    const outputs = Array.from({ length: this.count }, (_, thread) => inTurn(() => this.#runOn(thread, task, input)));
    await Promise.allSettled(outputs);
    return Promise.all(outputs);
  }

  runOnAny<Name extends TaskName>(task: Name, input: Input<Name>): Promise<Output<Name>> {
    return this.#runOn(this.#nextThread++ % this.count, task, input);
  }

  async #runOn<Name extends TaskName>(thread: number, task: Name, input: Input<Name>): Promise<Output<Name>> {
    const message: TaskMessage = { task, input, thread, settings: this.#settings };
    this.start();
    const reply: Reply = await this.#threads[message.thread].run(message);
    if ("error" in reply) throw new FootfallError(reply.error.code, reply.error.message, { kind: reply.error.kind });
    return reply.output as Output<Name>;
  }

  /** Frees what the workers cached under an id. A failure only leaves that to be evicted later. */
  forget(owner: string): void {
    if (this.#threads.length > 0) this.runOnAll("forget", owner).catch(() => {});
  }

  async close(): Promise<void> {
    // An empty id matches every cache key. This also waits for a thread that is loading its modules: stopping one can abort Node 20.
    if (this.#threads.length > 0) await this.runOnAll("forget", "").catch(() => {});
    for (const pool of this.#threads.splice(0))
      idleThreads.set(pool, setTimeout(() => idleThreads.delete(pool) && pool.destroy(), IDLE_MS).unref());
  }
}

function takeThread(): Piscina {
  for (const [pool, timer] of idleThreads) {
    idleThreads.delete(pool);
    clearTimeout(timer);
    return pool;
  }
  return new Piscina({
    // "#worker" is always the built file, so that tests can import the sources.
    filename: createRequire(import.meta.url).resolve("#worker"),
    minThreads: 1,
    maxThreads: 1,
    concurrentTasksPerWorker: TASKS_AT_ONCE,
    execArgv: [],
    recordTiming: false,
  });
}
