import { setImmediate as nextTurn } from "node:timers/promises";
import { trimScratch } from "../kernels/scratch.ts";

/** Work that pauses after each block or page, so that other questions can run. */
export type Steps<Output> = Generator<void, Output>;

interface Running {
  readonly steps: Steps<unknown>;
  usedMs: number;
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

const SLICE_MS = 2;

/** Shares a thread's time evenly, however long each task's steps are: the one that has had the least goes next. */
export class TimeSlicer {
  readonly #running = new Set<Running>();
  /** The least time that any running task has used. A new task starts from this, so it cannot starve the others. */
  #levelMs = 0;
  #isBusy = false;

  run<Output>(steps: Steps<Output>): Promise<Output> {
    return new Promise<Output>((resolve, reject) => {
      this.#running.add({ steps, usedMs: this.#levelMs, resolve, reject });
      if (!this.#isBusy) void this.#work();
    });
  }

  async #work(): Promise<void> {
    this.#isBusy = true;
    while (this.#running.size > 0) {
      const task = [...this.#running].reduce((a, b) => (b.usedMs < a.usedMs ? b : a));
      this.#levelMs = task.usedMs;
      this.#giveSlice(task);
      await nextTurn();
    }
    trimScratch();
    this.#isBusy = false;
  }

  #giveSlice(task: Running): void {
    const start = performance.now();
    try {
      let step = task.steps.next();
      while (!step.done && performance.now() < start + SLICE_MS) step = task.steps.next();
      if (!step.done) return;
      task.resolve(step.value);
      this.#running.delete(task);
    } catch (error) {
      task.reject(error);
      this.#running.delete(task);
    } finally {
      task.usedMs += performance.now() - start;
    }
  }
}
