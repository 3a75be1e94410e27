// A process with `failing-disk.c` preloaded, which does what `each-write.fault.ts` asks of it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkBackup, Folder, listGenerations, restore } from "../../dist/index.js";

const OPTIONS = { threads: 1, tuning: { blocks: 2 } };

async function withFolder(data, use) {
  const folder = await Folder.open(data, OPTIONS);
  try {
    return await use(folder);
  } finally {
    await folder.close();
  }
}

/** What is no method of a project. Each gets `failing`, which runs its work with the fault in store. */
const OTHER_WORK = {
  open: (path, failing) => failing(() => withFolder(join(path, "data"), (folder) => folder.project("shop").size())),
  restore: (path, failing) => failing(() => restore(join(path, "backup"), join(path, "restored"), OPTIONS)),
  backup: (path, failing) =>
    withFolder(join(path, "data"), async (folder) => {
      await folder.project("shop").size();
      return failing(() => folder.backup(join(path, "backup")));
    }),
};

const withoutTimes = (value) =>
  JSON.parse(JSON.stringify(value, (name, inner) => (/(At|Until|^bytes)$/.test(name) ? undefined : inner)));

/** All that the project holds, but for the times at which it came. */
const contentsOf = (data) =>
  withFolder(data, async (folder) => {
    if (folder.projects().length === 0) return null;
    const project = folder.project("shop");
    return withoutTimes({
      events: (await project.events({ limit: 1_000 })).events.map((event) => JSON.stringify(event)).sort(),
      people: await project.searchPeople(),
      vocabulary: await project.vocabulary(),
      imports: await project.imports(),
      deletions: await project.deletions.list(),
      held: await project.quarantine.counts(),
      rejects: (await project.rejects()).rejects.map(({ raw }) => raw),
      damaged: (await folder.check()).damaged,
    });
  });

const TASKS = {
  async harm({ path, method, args, fault }) {
    const failing = async (work) => {
      if (fault) existsSync(`/fault/${fault}${path}`);
      const error = await work().then(
        () => null,
        (thrown) => thrown.message,
      );
      return { error, hasFailed: existsSync("/fault/off") };
    };
    if (method in OTHER_WORK) return OTHER_WORK[method](path, failing);
    return withFolder(join(path, "data"), async (folder) => {
      const project = folder.project("shop");
      const [name, part] = method.split(".").reverse();
      await project.size();
      return failing(() => (part ? project[part] : project)[name](...args));
    });
  },

  async inspect({ path, method }) {
    if (method !== "backup") return contentsOf(join(path, method === "restore" ? "restored" : "data"));
    const backup = join(path, "backup");
    const generations = (await listGenerations(backup)).map(({ generation, projects }) => [generation, projects]);
    return withoutTimes({ generations, damaged: (await checkBackup(backup)).damaged });
  },
};

process.on("message", ({ task, input }) =>
  TASKS[task](input).then(
    (output) => process.send({ output }),
    (error) => process.send({ error: error.stack }),
  ),
);
