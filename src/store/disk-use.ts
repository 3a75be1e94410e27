import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { catalogFile } from "./catalog.ts";

/** What a project takes on disk beside its segments, whose sizes the catalog knows. */
export interface DiskUse {
  readonly catalogBytes: number;
  readonly indexBytes: number;
}

export async function measureDiskUse(projectPath: string): Promise<DiskUse> {
  const catalog = catalogFile(projectPath);
  return {
    catalogBytes: (await bytesAt(catalog)) + (await bytesAt(`${catalog}.wal`)),
    indexBytes: await bytesAt(join(projectPath, "index")),
  };
}

/** Of a file, or of all under a folder. Files come and go while this runs, and one that is gone takes no room. */
export async function bytesAt(path: string): Promise<number> {
  try {
    const found = await stat(path);
    if (!found.isDirectory()) return found.size;
    let bytes = 0;
    for (const name of await readdir(path)) bytes += await bytesAt(join(path, name));
    return bytes;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return 0;
    throw error;
  }
}
