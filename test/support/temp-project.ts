import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "../../src/index.ts";

/** Runs `use(folder)` in a new folder, which is removed afterwards. */
export async function withTempFolder(use) {
  const folder = await mkdtemp(join(tmpdir(), "footfall-test-"));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Runs `use(project, folder)` on an empty project. The folder is for the test's own files; the data is in `data` below it. */
export function withTempProject(options, use) {
  return withTempFolder(async (folder) => {
    const project = await open(join(folder, "data"), options);
    try {
      return await use(project, folder);
    } finally {
      await project.close();
    }
  });
}

export function jsonLines(calls) {
  return calls.map((call) => `${JSON.stringify(call)}\n`).join("");
}

export async function writeCalls(folder, name, calls) {
  const path = join(folder, name);
  await writeFile(path, jsonLines(calls));
  return path;
}
