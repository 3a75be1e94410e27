import { join } from "node:path";
import { Folder } from "../../src/index.ts";
import { QUEUE } from "../../src/library/delivery/documents.ts";
import { ORIGIN } from "../support/calls.ts";
import { withTempFolder } from "../support/temp-project.ts";

/** A project with one destination, whose messages are read from the queue and never sent. Times count from `ORIGIN`. */
class Watched {
  folder;
  destinationIds;
  #path;
  #read = new Set();

  constructor(path) {
    this.#path = path;
  }

  get project() {
    return this.folder.project("default");
  }

  async restart(path = this.#path) {
    await this.folder?.close();
    this.folder = await Folder.open(path, { threads: 1, tuning: { blocks: 1 } });
  }

  async save(question, name = "Orders") {
    return (await this.project.saved.addQuestion({ name, report: { question } })).id;
  }

  add(rule, name?) {
    return this.project.alerts.add({ name, rule, destinationIds: this.destinationIds }, { by: "ann@example.com" });
  }

  /** Checks the alerts at that time, and gives the new messages. */
  async check(time, failing?) {
    await this.project.alerts.check({ now: typeof time === "string" ? Date.parse(time) : ORIGIN + time }, failing);
    const queue = await this.project.handle.using(({ store }) => store.catalog.read(({ db }) => QUEUE.list(db)));
    const fresh = queue.filter(({ messageId }) => !this.#read.has(messageId));
    for (const { messageId } of fresh) this.#read.add(messageId);
    return fresh.map(({ message }) => message);
  }

  async texts(time, failing?) {
    return (await this.check(time, failing)).map(({ title, lines }) => [title, ...lines]);
  }
}

export function withWatched(timezone, use) {
  return withTempFolder(async (path) => {
    const watched = new Watched(join(path, "data"));
    await watched.restart();
    try {
      await watched.folder.addProject("default", { timezone });
      const { id } = await watched.project.destinations.add({ name: "Team", kind: "email", to: ["team@example.com"] });
      watched.destinationIds = [id];
      await use(watched, path);
    } finally {
      await watched.folder.close();
    }
  });
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i)).flat();
