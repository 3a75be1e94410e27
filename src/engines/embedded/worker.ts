import { workerData } from "piscina";
import { FootfallError } from "../../model/errors.ts";
import type { Reply, TaskName, WorkerSettings } from "./lanes.ts";
import { IndexFiles } from "./scan/index-files.ts";
import { Tasks } from "./tasks.ts";

const { blocks, ownBlocks, cacheBytes } = workerData as WorkerSettings;
const tasks = new Tasks(new IndexFiles(blocks, cacheBytes), ownBlocks);

export default function run({ task, input }: { task: TaskName; input: never }): Reply {
  try {
    return { output: tasks[task](input) };
  } catch (error) {
    // A thrown error crosses threads without its own fields.
    if (error instanceof FootfallError)
      return { error: { code: error.code, kind: error.kind, message: error.message } };
    throw error;
  }
}
