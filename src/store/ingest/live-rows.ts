import { evidenceOfOwner, evidenceOfPair } from "../../identity/sign-ins.ts";
import {
  type Event,
  type Fact,
  isWrite,
  type Link,
  type Merge,
  type Offset,
  type ProfileWrite,
  type RecordWrite,
} from "../../model/facts.ts";
import { ownerOf } from "../../model/ids.ts";
import type { Commit, NumberedLink, OwnedFact } from "../catalog/catalog.ts";
import { propertiesJson } from "../catalog/event-rows.ts";
import { rejectCells, writeCells } from "../catalog/fact-cells.ts";
import { propertiesCell } from "../catalog/long-properties.ts";
import { LIVE_BATCH } from "../catalog/state.ts";
import { storeOffsets, TrafficCounts } from "../catalog/traffic.ts";
import { wordsOfFacts } from "../catalog/vocabulary.ts";
import type { Cell } from "../duckdb/database.ts";
import type { LiveIds } from "../identity/live-ids.ts";
import type { SignedIn } from "../identity/signed-in.ts";
import type { DeviceLink } from "../quarantine/device-limit.ts";
import { type Quarantined, QuarantineRows } from "../quarantine/rows.ts";
import { heldJson } from "../repeats/held-facts.ts";
import type { Repeatable } from "../repeats/live-repeats.ts";
import type { LiveRejects } from "./rejects.ts";

/** The table rows of one live commit. */
export class LiveRows {
  readonly traffic = new TrafficCounts();
  /** The devices' links that were not stored before. */
  readonly deviceLinks: DeviceLink[] = [];
  readonly #commit: Commit;
  readonly #ids: LiveIds;
  readonly #signedIn: SignedIn;
  readonly #rows = {
    fresh: [] as Cell[][],
    long_properties: [] as Cell[][],
    repeats: [] as Cell[][],
    held: [] as Cell[][],
    links: [] as Cell[][],
    stated_links: [] as Cell[][],
    merges: [] as Cell[][],
    profile_writes: [] as Cell[][],
    record_writes: [] as Cell[][],
  };
  readonly #rejects: Cell[][] = [];
  readonly #quarantined: QuarantineRows;
  readonly #owned: OwnedFact[] = [];
  readonly #links: NumberedLink[] = [];
  readonly #merges: [low: number, high: number][] = [];
  readonly #offsets: Offset[] = [];
  readonly #now = Date.now();

  constructor(commit: Commit, ids: LiveIds, signedIn: SignedIn) {
    this.#commit = commit;
    this.#ids = ids;
    this.#signedIn = signedIn;
    this.#quarantined = new QuarantineRows(commit);
  }

  /** A link or a merge must have been through `noteEvidence`. */
  add(fact: Fact, source: string): void {
    const { state } = this.#commit;
    if (fact.type === "link" || fact.type === "merge" || isWrite(fact)) this.traffic.add(source, "identity", 1);
    switch (fact.type) {
      case "event": {
        const { userId, anonymousId, time } = fact;
        const actor = this.#actorOf(fact);
        this.#rows.fresh.push(this.#eventCells(fact, actor, source));
        this.#owned.push({ actor, seq: state.lastSeq, source, fact });
        if (userId !== null) this.#signedIn.note(actor, userId, evidenceOfOwner(fact));
        if (userId !== null && anonymousId !== null)
          this.#addLink({ type: "link", from: { kind: "anonymous", text: anonymousId }, userId, time }, source, actor);
        return;
      }
      case "link": {
        const { from, userId, time } = fact;
        this.#rows.stated_links.push([LIVE_BATCH, state.revision, source, from.kind, from.text, userId, time]);
        this.#addLink(fact, source);
        return;
      }
      case "merge": {
        const [low, high] = fact.userIds
          .map((text) => this.#ids.numberOf({ kind: "user", text }))
          .sort((a, b) => a - b);
        this.#rows.merges.push([LIVE_BATCH, low, high, fact.time, source, state.revision]);
        this.#merges.push([low, high]);
        return;
      }
      case "profile": {
        const actor = this.#ids.numberOf(fact.owner);
        if (fact.owner.kind === "user") this.#signedIn.note(actor, fact.owner.text, evidenceOfOwner(fact));
        this.#owned.push({ actor, seq: state.lastSeq + 1, source, fact });
        this.#addWrite(fact, [actor], source);
        return;
      }
      case "record":
        this.#addWrite(fact, [fact.unit, fact.key], source);
        return;
      case "erasure":
        this.quarantine(fact, source);
        return;
      case "reject":
        this.#rejects.push([LIVE_BATCH, source, this.#now, ...rejectCells(fact)]);
        this.traffic.add(source, "rejects", 1);
        return;
      case "ignored":
        this.traffic.add(source, "ignored", 1, fact.what);
        return;
      case "offset":
        this.#offsets.push(fact);
    }
  }

  /** Numbers the user ids of a link or a merge, and notes what it says of them. */
  noteEvidence(fact: Link | Merge): number[] {
    return evidenceOfPair(fact).map(([text, evidence]) => {
      const id = this.#ids.numberOf({ kind: "user", text });
      this.#signedIn.note(id, text, evidence);
      return id;
    });
  }

  quarantine(fact: Quarantined, source: string): void {
    // Its ids get numbers, so that an erasure can find them.
    if (fact.type === "event") this.#numberIds(fact);
    this.#quarantined.add(fact, source);
    this.traffic.add(source, "quarantined", 1);
  }

  /** Keeps a repeat, in case an undo or a backfill removes its original. */
  addRepeat(event: Event, source: string): void {
    this.#rows.repeats.push(this.#eventCells(event, this.#numberIds(event), source));
  }

  hold(fact: Repeatable, source: string): void {
    const seq = ++this.#commit.state.lastSeq;
    this.#rows.held.push([
      seq,
      source,
      fact.time,
      propertiesCell(heldJson(fact), [LIVE_BATCH, seq], this.#rows.long_properties),
    ]);
  }

  /** Resolves to the bytes of the rejects and of what was held back, which no sealing will move. */
  async store(rejects: LiveRejects): Promise<number> {
    const { db, state } = this.#commit;
    const { fresh, profile_writes, links, merges } = this.#rows;
    state.rowCount += fresh.length + profile_writes.length;
    if (links.length + merges.length > 0) state.identityRevision = state.revision;
    const idHashes = await this.#ids.store(this.#commit);
    this.#commit.live = { idHashes, links: this.#links, merges: this.#merges, rows: this.#owned };
    for (const [table, rows] of Object.entries(this.#rows)) await db.append(table, rows);
    await this.#signedIn.store(db);
    for (const rows of wordsOfFacts(this.#owned.map(({ fact }) => fact))) await db.append("vocabulary", rows);
    await db.append("traffic", this.traffic.rows(this.#now));
    await storeOffsets(db, state.revision, this.#offsets);
    return (await rejects.store(db, this.#rejects)) + (await this.#quarantined.store());
  }

  /** Numbers both ids, and returns the number of the one that the event belongs to. */
  #numberIds(event: Event): number {
    if (event.anonymousId !== null) this.#ids.numberOf({ kind: "anonymous", text: event.anonymousId });
    return this.#actorOf(event);
  }

  #actorOf(event: Event): number {
    const owner = ownerOf(event);
    return owner === null ? 0 : this.#ids.numberOf(owner);
  }

  #eventCells(event: Event, actor: number, source: string): Cell[] {
    const { name, time, userId, anonymousId, eventId, properties } = event;
    const seq = ++this.#commit.state.lastSeq;
    const cell = propertiesCell(propertiesJson(properties), [LIVE_BATCH, seq], this.#rows.long_properties);
    return [LIVE_BATCH, seq, source, name, time, actor, userId, anonymousId, eventId, cell];
  }

  #addWrite(fact: ProfileWrite | RecordWrite, holder: readonly Cell[], source: string): void {
    for (const cells of writeCells(fact)) {
      const row = [LIVE_BATCH, ++this.#commit.state.lastSeq, ...holder, ...cells.toSpliced(-1, 0, source)];
      this.#rows[`${fact.type}_writes`].push(row);
    }
  }

  #addLink(fact: Link, source: string, toId = this.#ids.numberOf({ kind: "user", text: fact.userId })): void {
    const { from, userId, time } = fact;
    const fromId = this.#ids.numberOf(from);
    if (this.#ids.isNewLink(fromId, toId, time)) {
      this.#rows.links.push([LIVE_BATCH, this.#commit.state.revision, fromId, toId, userId, time]);
      this.#links.push({ fromId, toId, time });
      if (from.kind === "anonymous") this.deviceLinks.push({ fact, source, ids: [fromId, toId] });
    }
  }
}
