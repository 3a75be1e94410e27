import { isDeepStrictEqual } from "node:util";
import { isGeneratorObject } from "node:util/types";
import { FootfallError } from "../../model/errors.ts";
import { MemoryBudget } from "../kernels/memory-budget.ts";
import { Cache } from "./scan/cache.ts";
import { Tasks } from "./tasks.ts";
import { type Steps, TimeSlicer } from "./time-slicer.ts";
import type { Reply, TaskMessage } from "./worker-pool.ts";

const slicer = new TimeSlicer();
let current: { readonly setup: object; readonly tasks: Tasks } | undefined;

export default async function run({ task, input, ...setup }: TaskMessage): Promise<Reply> {
  try {
    const budget = new MemoryBudget(setup.settings.questionBytes);
    const output = budget.chargedFor(() => tasksFor(setup)[task](input as never));
    if (!isGeneratorObject(output)) return { output };
    const steps = withinBudget(output as Steps<unknown>, budget);
    return { output: await slicer.run(steps) };
  } catch (error) {
    // A thrown error crosses threads without its own fields.
    if (error instanceof FootfallError)
      return { error: { code: error.code, kind: error.kind, message: error.message } };
    throw error;
  }
}

function tasksFor(setup: Pick<TaskMessage, "thread" | "settings">): Tasks {
  if (current && isDeepStrictEqual(current.setup, setup)) return current.tasks;
  const { blocks, threads, cacheBytes } = setup.settings;
  const ownBlocks = [...Array(blocks).keys()].filter((block) => block % threads === setup.thread);
  current = { setup, tasks: new Tasks({ blocks, ownBlocks, cache: new Cache(cacheBytes / threads) }) };
  return current.tasks;
}

function* withinBudget(steps: Steps<unknown>, budget: MemoryBudget): Steps<unknown> {
  for (;;) {
    const step = budget.chargedFor(() => steps.next());
    if (step.done) return step.value;
    yield;
  }
}
