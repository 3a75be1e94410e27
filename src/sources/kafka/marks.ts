import { createHash } from "node:crypto";
import type { Message } from "./batches.ts";

/** Stands for the last message stored from a partition. If another has its offset later, the topic is a new one. */
export interface Mark {
  readonly offset: bigint;
  readonly digest: string;
}

export function markOf({ offset, time, value }: Message): Mark {
  return { offset, digest: createHash("sha256").update(`${time} `).update(value).digest("hex").slice(0, 16) };
}

/** Marks are stored as the offsets of this name, which no topic can have. */
export function marksKey(topic: string): string {
  return `${topic} marks`;
}

export function markText({ offset, digest }: Mark): string {
  return `${offset} ${digest}`;
}

export function readMark(text: string): Mark {
  const [offset, digest] = text.split(" ");
  return { offset: BigInt(offset), digest };
}
