import sql from "sql-template-tag";
import { EXPOSURE } from "../../model/exposure.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Connection } from "../database.ts";
import { LIVE_BATCH } from "../snapshot.ts";
import { readBlockedNames } from "./blocked-names.ts";

export type NameVerdict = "allowed" | "no room" | "blocked";

/** A project's event names, and the room for more. Anyone can send a new one, so traffic from outside gets less of it. */
export class EventNames {
  readonly #names: Set<string>;
  readonly #blocked: ReadonlySet<string>;
  /** How many of the names no import has. */
  #liveNames: number;

  private constructor(names: readonly { name: string; isLive: boolean }[], blocked: readonly string[]) {
    this.#names = new Set(names.map(({ name }) => name));
    this.#liveNames = names.filter(({ isLive }) => isLive).length;
    this.#blocked = new Set(blocked);
  }

  static async read(db: Connection): Promise<EventNames> {
    const names = await db.urgent.rows<{ name: string; isLive: boolean }>(sql`
      select name, max(batch) = ${LIVE_BATCH} as "isLive" from vocabulary where kind = 'event' group by name`);
    return new EventNames(names, await readBlockedNames(db));
  }

  /** How many more names an import or an admin can add. */
  get room(): number {
    return Math.max(0, LIMITS.eventNames - this.#names.size);
  }

  /** How many more traffic from outside can add. */
  get roomFromOutside(): number {
    return Math.max(0, Math.min(LIMITS.liveEventNames - this.#liveNames, this.room - LIMITS.reservedEventNames));
  }

  /** A new name that is allowed is the project's from then on. */
  judge(name: string, isFromOutside: boolean): NameVerdict {
    if (this.#blocked.has(name)) return "blocked";
    if (this.#names.has(name)) return "allowed";
    if ((isFromOutside && name !== EXPOSURE.event ? this.roomFromOutside : this.room) === 0) return "no room";
    this.#names.add(name);
    this.#liveNames++;
    return "allowed";
  }
}
