import { bytesOf } from "../../model/fact-bytes.ts";
import type { Fact, Offset } from "../../model/facts.ts";
import type { Message } from "./batches.ts";
import { markOf, marksKey, markText } from "./marks.ts";

const MAX_FACTS = 5_000;
const MAX_BYTES = 8 << 20;

/** Facts that wait for one commit, with the offsets that cover them. */
export class PendingWrite {
  readonly offsets = new Map<number, bigint>();
  readonly lastMessages = new Map<number, Message>();
  readonly #facts: Fact[] = [];
  #bytes = 0;

  /** `facts` are all that the partition holds before `next` and after what was added or stored so far. */
  add(partition: number, next: bigint, facts: readonly Fact[] = [], messageBytes = 0): void {
    for (const fact of facts) this.#facts.push(fact);
    // Facts can be far larger than their message, and a small one may keep all of its text in memory.
    this.#bytes += Math.max(
      messageBytes,
      facts.reduce((sum, fact) => sum + bytesOf(fact), 0),
    );
    this.offsets.set(partition, next);
  }

  get isFull(): boolean {
    return this.#facts.length >= MAX_FACTS || this.#bytes >= MAX_BYTES;
  }

  facts(topic: string): Fact[] {
    const offsets = [...this.offsets].map(
      ([partition, next]): Offset => ({ type: "offset", topic, partition, next: String(next) }),
    );
    const marks = [...this.lastMessages].map(
      ([partition, last]): Offset => ({
        type: "offset",
        topic: marksKey(topic),
        partition,
        next: markText(markOf(last)),
      }),
    );
    return [...this.#facts, ...marks, ...offsets];
  }
}
