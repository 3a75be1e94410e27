// A process with `failing-disk.c` preloaded, which does what `each-write.fault.ts` asks of it.
import { existsSync } from "node:fs";
import { Folder } from "../../dist/index.js";

async function withProject(data, use) {
  const folder = await Folder.open(data, { threads: 1, tuning: { blocks: 2 } });
  try {
    return await use(folder.project("default"), folder);
  } finally {
    await folder.close();
  }
}

const TASKS = {
  /** Calls a method of the project, with a fault in store. */
  harm: ({ data, method, args, fault }) =>
    withProject(data, async (project) => {
      await project.size();
      if (fault) existsSync(`/fault/${fault}${data}`);
      const error = await project[method](...args).then(
        () => null,
        (thrown) => thrown.message,
      );
      return { error, hasFailed: existsSync("/fault/off") };
    }),

  /** All that the project holds, but for the times at which it came. */
  inspect: ({ data }) =>
    withProject(data, async (project, folder) => ({
      events: (await project.events({ limit: 1_000 })).events.map((event) => JSON.stringify(event)).sort(),
      people: await project.searchPeople(),
      vocabulary: await project.vocabulary(),
      imports: (await project.imports()).map(({ importedAt: _, ...record }) => record),
      rejects: (await project.rejects()).rejects.map(({ raw }) => raw),
      damaged: (await folder.check()).damaged,
    })),
};

process.on("message", ({ task, input }) =>
  TASKS[task](input).then(
    (output) => process.send({ output }),
    (error) => process.send({ error: error.stack }),
  ),
);
