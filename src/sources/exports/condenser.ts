import { LRUCache } from "lru-cache";
import sql from "sql-template-tag";
import type { Fact, ProfileWrite } from "../../model/facts.ts";
import type { Id } from "../../model/ids.ts";
import { dayOf } from "../../model/repeats.ts";
import type { Value } from "../../model/values.ts";
import { stageSigns } from "../../store/signed-in.ts";
import type { Staging } from "../../store/staging.ts";
import type { Membership, RecordFact } from "./record-format.ts";

/** Past so many values in memory they are staged, and later ones start afresh. */
const MOST_HELD_VALUES = 1_000_000;
const FACTS_PER_STAGE = 5_000;

/** A backfill tends to replace the last few days, and a property must outlast that. */
const KEPT_DAYS = 4;

interface Write {
  readonly time: number;
  readonly value: Value | null;
}

interface Profile {
  readonly owner: Id;
  /** For each property, the latest write of each of its last days, latest first. */
  readonly latest: Map<string, Write[]>;
}

/**
 * Stages the exports whose every event says again who its person is. Over all the files of an import it keeps each
 * property's latest writes and each link's earliest time.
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
    await stageSigns(
      this.#staging.db,
      facts.filter((fact) => fact.type !== "member"),
    );
    await this.#staging.addFacts(passed);
    if (members.length > 0) await this.#addMembers(members);
    if (this.#heldValues > MOST_HELD_VALUES) await this.#stageProfiles();
  }

  /** After the last file. */
  async finish(): Promise<void> {
    await this.#stageProfiles();
    if (!this.#hasMembers) return;
    const joined = sql`(
      select kind, text, min(time) as time, min(text) filter (kind = 'user') over (partition by person) as user_id
      from members_of_people group by person, kind, text qualify user_id is not null)`;
    await this.#staging.addMerges(sql`(
      select user_id as first_text, text as second_text, time from ${joined} where kind = 'user' and text <> user_id)`);
    await this.#staging.addLinks(sql`(
      select kind as from_kind, text as from_text, user_id, time from ${joined} where kind = 'anonymous')`);
  }

  /** Gives back the values that tie with one that is held, since the engines settle a tie. */
  #hold({ owner, time, properties }: ProfileWrite): ProfileWrite[] {
    const key = `${owner.kind} ${owner.text}`;
    const profile: Profile = this.#profiles.get(key) ?? { owner, latest: new Map() };
    this.#profiles.set(key, profile);
    const tied = new Map<string, Value | null>();
    for (const [name, value] of properties) {
      const held = profile.latest.get(name) ?? [];
      const sameDay = held.find((write) => dayOf(write.time) === dayOf(time));
      if (sameDay?.time === time && JSON.stringify(sameDay.value) !== JSON.stringify(value)) tied.set(name, value);
      if (sameDay && sameDay.time >= time) continue;
      const kept = [{ time, value }, ...held.filter((write) => write !== sameDay)]
        .sort((a, b) => b.time - a.time)
        .slice(0, KEPT_DAYS);
      profile.latest.set(name, kept);
      this.#heldValues += kept.length - held.length;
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
    await db.run(
      sql`create temp table if not exists members_of_people (person varchar, kind varchar, text varchar, time bigint)`,
    );
    await db.append(
      "temp.members_of_people",
      members.map(({ person, id, time }) => [person, id.kind, id.text, time]),
    );
    this.#hasMembers = true;
  }

  async #stageProfiles(): Promise<void> {
    const writes: ProfileWrite[] = [];
    for (const { owner, latest } of this.#profiles.values()) {
      for (const [name, held] of latest)
        for (const { time, value } of held)
          writes.push({ type: "profile", owner, time, properties: new Map([[name, value]]) });
      if (writes.length >= FACTS_PER_STAGE) await this.#staging.addFacts(writes.splice(0));
    }
    await this.#staging.addFacts(writes);
    this.#profiles.clear();
    this.#heldValues = 0;
  }
}
