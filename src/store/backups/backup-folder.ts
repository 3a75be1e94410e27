import { existsSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import * as z from "zod";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { FORMAT_VERSION, isKnownFormat, unknownFormat } from "../data-folder.ts";
import { findDamage, type Measures, sync, writeWhole } from "../disk.ts";

const MANIFEST = "backup.json";

const projectSchema = z.object({
  entry: z.object({
    name: z.string().regex(/^[\w-]+$/),
    timezone: z.string(),
    isDemo: z.boolean(),
    keys: z.object({ write: z.string(), read: z.string(), secret: z.string() }),
  }),
  /** Of the commit that it shows. */
  revision: z.int(),
  events: z.int(),
  files: z.array(
    z.object({ name: z.string().regex(/^(segments|tables)\/[\w-]+\.parquet$/), bytes: z.int(), checksum: z.int() }),
  ),
});

const backupSchema = z.object({
  folderId: z.string(),
  /** `null` until the first one is whole. */
  takenAt: z.string().nullable(),
  projects: z.array(projectSchema),
});

export type Backup = z.infer<typeof backupSchema>;
export type BackedUpProject = z.infer<typeof projectSchema>;
export type BackedUpFile = BackedUpProject["files"][number];

/** A folder of files that never change, and a manifest of those that make the latest backup. */
export class BackupFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  pathOf(project: string, { name }: Pick<BackedUpFile, "name">): string {
    return join(this.path, project, name);
  }

  /** `undefined` if there is no manifest. */
  async read(): Promise<Backup | undefined> {
    const path = join(this.path, MANIFEST);
    if (!existsSync(path)) return undefined;
    try {
      const { format, ...backup } = JSON.parse(await readFile(path, "utf8"));
      if (!isKnownFormat(format)) throw unknownFormat(this.path, format);
      return backupSchema.parse(backup);
    } catch (cause) {
      if (cause instanceof FootfallError) throw cause;
      throw new FootfallError("backup_damaged", `${path} is damaged: ${messageOf(cause)}`, { kind: "fault", cause });
    }
  }

  async readWhole(): Promise<Backup & { takenAt: string }> {
    const backup = await this.read();
    if (backup?.takenAt) return { ...backup, takenAt: backup.takenAt };
    const reason = backup ? "its first backup did not finish" : `it has no ${MANIFEST}`;
    throw new FootfallError("no_backup", `${this.path} holds no backup: ${reason}.`);
  }

  /** A file that has changed since is not to be trusted. */
  async writtenMs(): Promise<number> {
    return (await stat(join(this.path, MANIFEST))).mtimeMs;
  }

  write(backup: Backup): Promise<void> {
    return writeWhole(join(this.path, MANIFEST), `${JSON.stringify({ format: FORMAT_VERSION, ...backup }, null, 2)}\n`);
  }

  /** Deletes what the earlier backup, or one that broke off, has left. */
  async sweep(projects: readonly string[], { projects: kept }: Backup): Promise<void> {
    for (const project of projects) {
      const files = kept.find(({ entry }) => entry.name === project)?.files;
      if (!files) await rm(join(this.path, project), { recursive: true, force: true });
      const listed = new Set(files?.map(({ name }) => name));
      for (const kind of files ? ["segments", "tables"] : [])
        for (const file of await readdir(join(this.path, project, kind)).catch(() => []))
          if (!listed.has(`${kind}/${file}`)) await rm(join(this.path, project, kind, file));
    }
  }
}

/** Puts a file in place only once it is whole, synced and right. `source` is a path, or a way to write the draft. */
export async function placeChecked(
  source: string | ((draft: string) => Promise<void>),
  path: string,
  file: Measures,
  shownAs: string,
): Promise<void> {
  const draft = `${path}.draft`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  if (typeof source !== "string") await source(draft);
  else if (existsSync(source)) await copyFile(source, draft);
  const damage = await findDamage(draft, file);
  if (damage) throw new FootfallError("file_damaged", `${shownAs} ${damage}.`, { kind: "fault" });
  await sync(draft);
  await rename(draft, path);
  for (const folder of [dirname(path), dirname(dirname(path))]) await sync(folder);
}

/** A file system of its own comes with `lost+found`, and a crash may leave the first manifest's draft. */
export async function isUnused({ path }: BackupFolder): Promise<boolean> {
  return (await readdir(path)).every((name) => name === "lost+found" || name === `${MANIFEST}.draft`);
}
