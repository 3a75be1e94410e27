import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { writeWhole } from "../disk.ts";
import { erasureLogSchema } from "../erasure/erasure-log.ts";

const declinedSchema = erasureLogSchema.omit({ keys: true }).extend({
  /** The names of the logs that could not be read. */
  damaged: z.array(z.string()),
});

/** The erasures that a restore found, and was told not to repeat. Those that it repeated are in the project's own log. */
export type DeclinedErasures = z.infer<typeof declinedSchema>;

function pathIn(projectPath: string): string {
  return join(projectPath, "declined-erasures.json");
}

export function writeDeclined(projectPath: string, declined: DeclinedErasures): Promise<void> {
  return writeWhole(pathIn(projectPath), `${JSON.stringify(declined)}\n`);
}

export async function readDeclined(projectPath: string): Promise<DeclinedErasures> {
  const path = pathIn(projectPath);
  try {
    return declinedSchema.parse(JSON.parse(await readFile(path, "utf8")));
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return { ids: {}, facts: {}, damaged: [] };
    const message = `${path} lists the erasures that a restore was told not to repeat, and cannot be read: ${messageOf(cause)}. Back up to a new folder, or delete the file to have them repeated.`;
    throw new FootfallError("file_damaged", message, { kind: "fault", cause });
  }
}
