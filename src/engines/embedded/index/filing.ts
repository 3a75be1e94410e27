import { grown } from "../../../model/typed-arrays.ts";
import { NO_SLOT } from "../blocks/changes.ts";

/** The new slot of some ids. `NO_SLOT` is for those that have been erased. */
export type Moves = ReadonlyMap<number, number>;

/** The slot under which the index has each id's rows, and whether it has ever had any. */
export class Filing {
  #slots: Uint32Array;
  #hasRows: Uint8Array;

  constructor({ slots, hasRows }: { slots: Uint32Array; hasRows: Uint8Array }) {
    this.#slots = slots.slice();
    this.#hasRows = hasRows.slice();
  }

  copy(idCount: number): { slots: Uint32Array; hasRows: Uint8Array } {
    this.#reserve(idCount);
    return { slots: this.#slots.slice(0, idCount + 1), hasRows: this.#hasRows.slice(0, idCount + 1) };
  }

  /** The slots that lose rows by these moves, in ascending order. */
  slotsLeftBy(moves: Moves): Uint32Array {
    const left = new Set<number>();
    for (const [id, slot] of moves) if (this.#hasRows[id] === 1 && this.#slots[id] !== slot) left.add(this.#slots[id]);
    left.delete(NO_SLOT);
    return Uint32Array.from(left).sort();
  }

  /** The moves that take the ids with rows to these slots. */
  movesTo(slots: Uint32Array): Map<number, number> {
    const moves = new Map<number, number>();
    for (let id = 1; id < this.#slots.length; id++)
      if (this.#hasRows[id] === 1 && this.#slots[id] !== slots[id]) moves.set(id, slots[id]);
    return moves;
  }

  /** From now on the ids have these slots, and then those of the moves. */
  apply(moves: Moves, idCount: number, slots?: Uint32Array): void {
    this.#reserve(idCount);
    if (slots) this.#slots.set(slots);
    for (const [id, slot] of moves) this.#slots[id] = slot;
  }

  /** The slots for rows of these ids, which have rows from now on. */
  file(actors: Uint32Array): Uint32Array {
    const slots = new Uint32Array(actors.length);
    for (let row = 0; row < actors.length; row++) {
      slots[row] = this.#slots[actors[row]];
      this.#hasRows[actors[row]] = 1;
    }
    return slots;
  }

  /** For rows that were filed elsewhere: 1 for each id that has some. */
  noteRows(hasRows: Uint8Array): void {
    for (let id = 0; id < hasRows.length; id++) this.#hasRows[id] |= hasRows[id];
  }

  #reserve(idCount: number): void {
    const known = this.#slots.length;
    if (idCount < known) return;
    this.#slots = grown(this.#slots, Math.ceil(1.2 * (idCount + 1)));
    this.#hasRows = grown(this.#hasRows, this.#slots.length);
    for (let id = known; id < this.#slots.length; id++) this.#slots[id] = id;
  }
}
