import { randomUUID } from "node:crypto";
import { Numbering, type PackedTexts } from "../../../identity/numbering.ts";
import { KINDS, storeValue, type Value } from "../../../model/values.ts";
import type { KeySpan } from "../blocks/keys.ts";
import { codeOf } from "../blocks/rows.ts";
import type { Field, SharedTexts } from "../scan/job.ts";

/** What a dictionary takes for each text, besides its bytes. */
export const ENTRY_BYTES = 20;

/** A property that the index has. A live row gets its value at once. Other rows get theirs when a question needs them. */
export class PropertyColumn {
  readonly field: Field;
  /** It changes when the column's files do, so that the workers drop what they have cached. */
  id: string;
  /**
   * The rows that may still lack their value: any at all, and more that are only in the log. A list is replaced when it
   * changes, so whoever fills it can tell whether it has grown.
   */
  pending: readonly KeySpan[] = [];
  pendingInLog: readonly KeySpan[] = [];
  /** When a question last needed it, by the clock; 0 if none has. */
  usedAt: number;
  isBeingFilled = false;
  #dictionary: Numbering | undefined;
  #textsId = randomUUID();

  constructor(field: Field, stored?: { id: string; usedAt: number; texts: PackedTexts | undefined }) {
    this.field = field;
    this.id = stored?.id ?? newColumnId(field);
    this.usedAt = stored?.usedAt ?? 0;
    this.#dictionary = field.holds === "codes" ? new Numbering(stored?.texts) : undefined;
  }

  get isComplete(): boolean {
    return this.pending.length + this.pendingInLog.length === 0;
  }

  /** Only for codes. */
  get dictionary(): Numbering | undefined {
    return this.#dictionary;
  }

  get texts(): SharedTexts | undefined {
    return this.#dictionary && { id: this.#textsId, ...this.#dictionary.texts };
  }

  get textBytes(): number {
    return this.#dictionary ? bytesOf(this.#dictionary) : 0;
  }

  cellOf(value: Value | null | undefined): number {
    const stored = value === null || value === undefined ? undefined : storeValue(value);
    if (!this.#dictionary) return stored?.number ?? Number.NaN;
    return stored ? codeOf(this.#dictionary.add(stored.text) - 1, stored.kind === KINDS.list) : 0;
  }

  /** Empties the texts that have no 1 here. The others keep their codes. */
  keepTexts(isUsed: Uint8Array): void {
    const { ends, bytes } = (this.#dictionary as Numbering).texts;
    if (isUsed.every((used, entry) => used === 1 || ends[entry] === ends[entry + 1])) return;
    const kept = { ends: new Uint32Array(ends.length), bytes: new Uint8Array(bytes.length) };
    for (let entry = 0, end = 0; entry < isUsed.length; entry++) {
      for (let i = ends[entry]; i < ends[entry + 1] && isUsed[entry] === 1; i++) kept.bytes[end++] = bytes[i];
      kept.ends[entry + 1] = end;
    }
    this.#dictionary = new Numbering(kept);
    this.#textsId = randomUUID();
  }
}

export function newColumnId({ holds }: Field): string {
  return `${holds}-${randomUUID().slice(-12)}`;
}

export function bytesOf(dictionary: Numbering): number {
  return dictionary.texts.bytes.length + ENTRY_BYTES * dictionary.size;
}
