import { FootfallError } from "../../model/errors.ts";
import type { Reject } from "../../model/facts.ts";
import { quoted } from "../../model/text.ts";
import type { Job } from "./job.ts";

/** A row as its file has it. */
export interface Origin {
  /** From 1. A file without lines counts its rows instead. */
  readonly line: number;
  readonly unit?: "row" | "result row";
  readonly raw: string;
}

export interface Flaw {
  /** Whole sentences. */
  readonly reason: string;
  readonly column?: string;
  readonly value?: string;
}

export function placeOf(job: Job, { line, unit }: Origin): string {
  return `${job.name}, ${unit ?? "line"} ${line}`;
}

/** Stops the import at an unreadable row, unless such rows are to be kept as rejects. */
export function rejectRow(job: Job, origin: Origin, { reason, column, value }: Flaw): Reject {
  if (job.options.skipBadRows) {
    return { type: "reject", reason, raw: origin.raw, file: job.name, line: origin.line, column, value };
  }
  const place = [placeOf(job, origin)];
  if (column !== undefined) place.push(`column ${quoted(column)}`);
  if (value !== undefined) place.push(`value ${quoted(value)}`);
  const advice = "Nothing was stored. Pass --skip-bad-rows to keep such rows in the rejects list instead.";
  throw new FootfallError("bad_row", `${place.join(", ")}: ${reason} ${advice}`);
}
