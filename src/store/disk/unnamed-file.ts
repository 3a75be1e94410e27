import { randomUUID } from "node:crypto";
import { open, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Download } from "../../model/download.ts";

/** Has `fill` write a file that has no name, so that nothing is left of it once it is read, or after a crash. */
export async function fillUnnamedFile<Summary>(
  folder: string,
  fill: (write: (text: string) => Promise<void>) => Promise<Summary>,
): Promise<Download<Summary>> {
  const path = join(folder, randomUUID());
  const file = await open(path, "wx+", 0o600);
  try {
    await rm(path);
    const summary = await fill((text) => file.appendFile(text));
    return { summary, bytes: (await file.stat()).size, body: file.createReadStream({ start: 0 }) };
  } catch (error) {
    await file.close();
    throw error;
  }
}
