import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import pLimit, { type LimitFunction } from "p-limit";
import { FootfallError } from "../../model/errors.ts";
import { sync, writeWhole } from "../disk.ts";
import { type ErasureLog, erasureLogSchema, mergeErasureLogs } from "../erasure/erasure-log.ts";
import type { Damage } from "../verify.ts";
import type { ProjectIdentity } from "./manifest.ts";

export const ERASURES_FOLDER = "erasures";

/** By folder. A backup and an erasure may both write, and neither holds its turn for longer than one file takes. */
const turns = new Map<string, LimitFunction>();

/** How the names of a project's files start. A later project of the same name has other people, and other files. */
export function erasuresPrefix({ id }: ProjectIdentity): string {
  return `${id ?? "first"}.`;
}

/**
 * The copies of one project's erasure log in a backup. They lie outside the generations, and serve them all.
 * Each data folder writes its own, so that one which was only restored from here cannot change the original's.
 */
export class ErasureCopies {
  readonly #path: string;
  readonly #prefix: string;

  constructor(backupPath: string, project: ProjectIdentity) {
    this.#path = join(backupPath, project.name, ERASURES_FOLDER);
    this.#prefix = erasuresPrefix(project);
  }

  /** Adds to a data folder's copy. It makes no folder above the project's, as the backup's disk may have gone. */
  write(folderId: string, log: ErasureLog): Promise<void> {
    const turn = turns.get(this.#path) ?? pLimit(1);
    turns.set(this.#path, turn);
    return turn(async () => {
      const path = this.#pathOf(folderId);
      const there = await readLog(path);
      const text = textOf(there ? mergeErasureLogs(there, log) : log);
      if (there && text === textOf(there)) return;
      for (const folder of [dirname(this.#path), this.#path]) await makeFolder(folder);
      await writeWhole(path, text);
    });
  }

  /** For the data folder that backs up here. It has repeated the others' erasures, or was told not to. */
  async dropAllBut(folderId: string): Promise<void> {
    const others = (await this.#files()).filter((path) => path !== this.#pathOf(folderId));
    for (const path of others) await rm(path, { force: true });
    if (others.length > 0) await sync(this.#path);
  }

  /** All the copies as one log, if there are any, and those that cannot be read. `isRequired` makes none a damage. */
  async inspect(isRequired: boolean): Promise<{ log: ErasureLog | undefined; files: string[]; damage: Damage[] }> {
    const files = await this.#files();
    const damage: Damage[] = [];
    let all: ErasureLog | undefined;
    for (const file of files) {
      const log = await readLog(file);
      if (log) all = all ? mergeErasureLogs(all, log) : log;
      else damage.push({ file, problem: "is damaged, or cannot be read" });
    }
    if (isRequired && files.length === 0) damage.push({ file: this.#pathOf("*"), problem: "is missing" });
    return { log: all, files, damage };
  }

  async read(isRequired: boolean): Promise<ErasureLog | undefined> {
    const { log, damage } = await this.inspect(isRequired);
    if (damage.length === 0) return log;
    const message = `The log of erasures ${damage[0].file} ${damage[0].problem}. With --no-repeat-erasures the restore goes on without it, and people who were erased later come back.`;
    throw new FootfallError("file_damaged", message, { kind: "fault" });
  }

  #pathOf(folderId: string): string {
    return join(this.#path, `${this.#prefix}${basename(folderId)}.json`);
  }

  async #files(): Promise<string[]> {
    const names = await readdir(this.#path).catch((error) => (error.code === "ENOENT" ? [] : Promise.reject(error)));
    return names
      .filter((name) => name.startsWith(this.#prefix) && name.endsWith(".json"))
      .map((name) => join(this.#path, name));
  }
}

function textOf(log: ErasureLog): string {
  return `${JSON.stringify({ checksum: crc32(JSON.stringify(log)), log })}\n`;
}

/** `undefined` if it is missing or damaged. */
async function readLog(path: string): Promise<ErasureLog | undefined> {
  try {
    const { checksum, log } = JSON.parse(await readFile(path, "utf8"));
    return checksum === crc32(JSON.stringify(log)) ? erasureLogSchema.parse(log) : undefined;
  } catch {
    return undefined;
  }
}

async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { mode: 0o700 }).then(
    () => sync(dirname(path)),
    (error) => error.code === "EEXIST" || Promise.reject(error),
  );
}
