import { LRUCache } from "lru-cache";

/** What an entry costs besides its arrays: its key, and the objects around them. */
const ENTRY_BYTES = 2_000;

/** What one worker has decoded or sorted, kept under its share of the budget. Every key starts with the id of its owner. */
export class Cache {
  readonly budgetBytes: number;
  readonly #entries: LRUCache<string, object>;

  constructor(budgetBytes: number) {
    this.budgetBytes = budgetBytes;
    this.#entries = new LRUCache({ maxSize: Math.max(1, Math.floor(budgetBytes)) });
  }

  get<T extends object>(key: string): T | undefined {
    return this.#entries.get(key) as T | undefined;
  }

  /** A value that is too large only removes the one before it. */
  set(key: string, value: object, bytes: number): void {
    this.#entries.set(key, value, { size: Math.ceil(bytes) + ENTRY_BYTES });
  }

  forget(owner: string): void {
    for (const key of [...this.#entries.keys()]) if (key.startsWith(owner)) this.#entries.delete(key);
  }
}
