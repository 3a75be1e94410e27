import { LRUCache } from "lru-cache";
import sql from "sql-template-tag";
import type { Fact, ProfileWrite } from "../../model/facts.ts";
import type { Id } from "../../model/ids.ts";
import type { Value } from "../../model/values.ts";
import type { Staging } from "../../store/staging.ts";
import type { Membership, RecordFact } from "./record-format.ts";

/** Past so many values in memory they are staged, and later ones start afresh. */
const MOST_HELD_VALUES = 1_000_000;
const FACTS_PER_STAGE = 5_000;

interface Profile {
  readonly owner: Id;
  readonly latest: Map<string, { readonly time: number; readonly value: Value | null }>;
}

/**
 * Stages the exports whose every event says again who its person is. Over all the files of an import it keeps each
 * property's latest write and each link's earliest time, which are all that an answer can depend on.
 */
export class Condenser {
  readonly #staging: Staging;
  readonly #profiles = new Map<string, Profile>();
  readonly #earliest = new LRUCache<string, number>({ max: 200_000 });
  #heldValues = 0;
  #hasMembers = false;

  constructor(staging: Staging) {
    this.#staging = staging;
  }

  async add(facts: readonly RecordFact[]): Promise<void> {
    const passed: Fact[] = [];
    const members: Membership[] = [];
    for (const fact of facts) {
      if (fact.type === "profile") passed.push(...this.#hold(fact));
      else if (fact.type !== "member" && fact.type !== "link" && fact.type !== "merge") passed.push(fact);
      else if (!this.#isEarliest(fact)) continue;
      else if (fact.type === "member") members.push(fact);
      else passed.push(fact);
    }
    await this.#staging.addFacts(passed);
    if (members.length > 0) await this.#addMembers(members);
    if (this.#heldValues > MOST_HELD_VALUES) await this.#stageProfiles();
  }

  /** After the last file. */
  async finish(): Promise<void> {
    await this.#stageProfiles();
    if (!this.#hasMembers) return;
    await this.#staging.addMerges(sql`(
      select min(user_id) over (partition by person) as first_text, user_id as second_text, min(time) as time
      from members_of_people group by person, user_id qualify first_text <> second_text)`);
  }

  /** Gives back the values that tie with one that is held, since the engines settle a tie. */
  #hold({ owner, time, properties }: ProfileWrite): ProfileWrite[] {
    const key = `${owner.kind} ${owner.text}`;
    const profile = this.#profiles.get(key) ?? { owner, latest: new Map() };
    this.#profiles.set(key, profile);
    const tied = new Map<string, Value | null>();
    for (const [name, value] of properties) {
      const held = profile.latest.get(name);
      if (!held) this.#heldValues++;
      if (!held || held.time < time) profile.latest.set(name, { time, value });
      else if (held.time === time && JSON.stringify(held.value) !== JSON.stringify(value)) tied.set(name, value);
    }
    return tied.size === 0 ? [] : [{ type: "profile", owner, time, properties: tied }];
  }

  #isEarliest({ time, ...what }: Extract<RecordFact, { type: "member" | "link" | "merge" }>): boolean {
    const key = JSON.stringify(what);
    if ((this.#earliest.get(key) ?? Number.POSITIVE_INFINITY) <= time) return false;
    this.#earliest.set(key, time);
    return true;
  }

  async #addMembers(members: readonly Membership[]): Promise<void> {
    const { db } = this.#staging;
    await db.run(sql`create temp table if not exists members_of_people (person varchar, user_id varchar, time bigint)`);
    await db.append(
      "temp.members_of_people",
      members.map(({ person, userId, time }) => [person, userId, time]),
    );
    this.#hasMembers = true;
  }

  async #stageProfiles(): Promise<void> {
    const writes: ProfileWrite[] = [];
    for (const { owner, latest } of this.#profiles.values()) {
      for (const [name, { time, value }] of latest)
        writes.push({ type: "profile", owner, time, properties: new Map([[name, value]]) });
      if (writes.length >= FACTS_PER_STAGE) await this.#staging.addFacts(writes.splice(0));
    }
    await this.#staging.addFacts(writes);
    this.#profiles.clear();
    this.#heldValues = 0;
  }
}
