import { FootfallError } from "../../model/errors.ts";
import { readCalls } from "./calls.ts";
import type { Job, Reading } from "./job.ts";
import type { PlainFile } from "./plain-file.ts";

export async function readFile(job: Job, file: PlainFile): Promise<Reading | undefined> {
  if (file.kind === "empty") return undefined;
  const calls = file.kind === "json" ? await readCalls(job, file) : undefined;
  if (calls) return calls;
  throw new FootfallError("unknown_format", `${job.name} does not hold Segment calls.`);
}
