import { join } from "node:path";
import { expect } from "vitest";
import { open } from "../../src/index.ts";
import { withTempFolder, writeCalls } from "./temp-project.ts";

const DEFAULT_PAGE_SIZE = 100;

/** The real library behind the methods of the model's `ModelProject`, so that one history can drive both. */
class LibraryProject {
  #folder;
  #project;
  #importIds = new Map();

  constructor(folder) {
    this.#folder = folder;
  }

  async reopen(options) {
    await this.close();
    this.#project = await open(join(this.#folder, "data"), options);
  }

  async close() {
    const project = this.#project;
    this.#project = undefined;
    await project?.close();
  }

  async ingest(calls) {
    const { events, repeats, rejected } = await this.#project.ingest(calls);
    expect(rejected).toEqual([]);
    return { events, repeats };
  }

  async import(name, calls) {
    const { id, events, repeats } = await this.#project.import([
      await writeCalls(this.#folder, `${name}.jsonl`, calls),
    ]);
    if (id === null) return null;
    this.#importIds.set(name, id);
    return { events, repeats };
  }

  undoImport(name) {
    return this.#project.undoImport(this.#importIds.get(name));
  }

  merge(a, b) {
    return this.#project.merge(a, b);
  }

  unlink(from, to) {
    return this.#project.unlink(from, to);
  }

  compact() {
    return this.#project.compact();
  }

  /** The answer without what it says about itself. People come with all their pages joined. */
  async query(question) {
    const { query, warnings, stats, kind, ...answer } = await this.#project.query(question);
    if (question.kind !== "people") return answer;

    const { cursor, total, people } = answer;
    if (cursor === null) {
      expect(people.length).toBeLessThanOrEqual(question.limit ?? DEFAULT_PAGE_SIZE);
      return { total, people };
    }
    expect(people).toHaveLength(question.limit ?? DEFAULT_PAGE_SIZE);
    const rest = await this.query({ ...question, cursor });
    expect(rest.total).toBe(total);
    expect(rest.people).not.toEqual([]);
    return { total, people: [...people, ...rest.people] };
  }
}

export function withLibraryProject(options, use) {
  return withTempFolder(async (folder) => {
    const project = new LibraryProject(folder);
    await project.reopen(options);
    try {
      return await use(project);
    } finally {
      await project.close();
    }
  });
}
