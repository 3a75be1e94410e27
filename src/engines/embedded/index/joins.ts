import type { People, Resolution } from "../../../identity/people.ts";
import { union } from "./slot-union.ts";

/**
 * People who have become one since the base was built. Their rows stay under the slots that they had, which may be in
 * different blocks, and each question brings them together.
 */
export interface Joins {
  /** Every slot that such a person has had, ascending. */
  readonly slots: Uint32Array;
  /** For each of those, the person's slot now. */
  readonly owners: Uint32Array;
}

/** With each one's root too. */
export interface RootedJoins extends Joins {
  readonly roots: Uint32Array;
}

/** The slots that joined people had in a base or have now. `before` and `now` give each id's. */
export function slotsJoinedSince(before: Uint32Array, now: Uint32Array): number[] {
  const joined: number[] = [];
  for (let id = 1; id < before.length; id++) if (before[id] === id && now[id] !== id) joined.push(id, now[id]);
  return joined;
}

export function withJoins(earlier: Joins | undefined, added: readonly number[], people: People): RootedJoins {
  const sorted = Uint32Array.from(added).sort();
  const distinct = sorted.filter((slot, i) => slot !== sorted[i - 1]);
  const slots = union([earlier?.slots ?? new Uint32Array(0), distinct]);
  const [owners, roots] = [new Uint32Array(slots.length), new Uint32Array(slots.length)];
  for (let i = 0; i < slots.length; i++) {
    roots[i] = people.rootOf(slots[i]);
    owners[i] = people.slotOf(roots[i]);
  }
  return { slots, owners, roots };
}

/** Who everyone is, from who they were and the joins since. */
export function resolveAfter(earlier: Resolution, joins: RootedJoins, idCount: number): Resolution {
  if (earlier.slots.length === idCount + 1 && joins.slots.length === 0) return earlier;
  const [slots, roots, places] = Array.from({ length: 3 }, () => new Uint32Array(idCount + 1));
  slots.set(earlier.slots);
  roots.set(earlier.roots);
  for (let id = earlier.slots.length; id <= idCount; id++) slots[id] = roots[id] = id;
  for (let i = 0; i < joins.slots.length; i++) places[joins.slots[i]] = i + 1;
  for (let id = 1; id <= idCount; id++) {
    const place = places[slots[id]];
    if (place === 0) continue;
    slots[id] = joins.owners[place - 1];
    roots[id] = joins.roots[place - 1];
  }
  return { slots, roots };
}
