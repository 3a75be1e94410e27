import { setImmediate as nextTurn } from "node:timers/promises";
import { FootfallError } from "../model/errors.ts";
import type { Event, Fact, ProfileWrite } from "../model/facts.ts";
import { LIMITS } from "../model/limits.ts";
import { REPEAT_WINDOW_MS, type Sighting } from "../model/repeats.ts";
import { quoted } from "../model/text.ts";
import { canBeParted } from "./bulk-repeats.ts";
import type { Catalog, Commit } from "./catalog.ts";
import { ErasedFacts } from "./erasure/keep-out.ts";
import { notStored } from "./faults.ts";
import { deleteHeld } from "./held-facts.ts";
import { LiveIds } from "./live-ids.ts";
import { LiveRepeats } from "./live-repeats.ts";
import { LiveRows } from "./live-rows.ts";
import { SignedIn } from "./signed-in.ts";
import { LIVE_BATCH } from "./snapshot.ts";
import { readEventNames } from "./vocabulary.ts";

export interface Written {
  events: number;
  repeats: number;
  /** Events that are on disk, but whose repeat check has to wait for the lake. */
  held: number;
  /** Events that went to the rejects list instead, with the reason. */
  readonly refused: Map<Fact, string>;
}

interface Request {
  readonly facts: readonly Fact[];
  readonly source: string;
  /** The rows of `held` that these facts come from. */
  readonly heldSeqs: readonly number[];
  readonly weight: number;
  resolve(written: Written): void;
  reject(error: unknown): void;
}

/** What the writer remembers of the stored events. It holds until an import comes or goes. */
interface Memory {
  readonly validFor: string;
  readonly eventNames: Set<string>;
  readonly repeats: LiveRepeats;
  readonly signedIn: SignedIn;
}

// A fact weighs 1, and more with many properties.
const PROPERTIES_PER_WEIGHT = 10;
/** Past this much in the queue, senders are told to come back later. */
const MAX_WAITING_WEIGHT = 200_000;
/** A commit takes no further request once it has this much, so that no sender waits long for another's. */
const COMMIT_WEIGHT = 20_000;
/** Starting over after a failure is dear, so a failing disk is not tried for every request. */
const REST_AFTER_FAILURE_MS = 1_000;

/** Stores live traffic. Requests that arrive during one commit share the next. */
export class Writer {
  readonly #catalog: Catalog;
  readonly #waiting: Request[] = [];
  /** With that of the running commit. */
  #waitingWeight = 0;
  #failure: { readonly error: FootfallError; readonly until: number } | undefined;
  #draining: Promise<void> | undefined;
  readonly #erased = new ErasedFacts();
  #ids = new LiveIds();
  #memory: Memory | undefined;

  constructor(catalog: Catalog) {
    this.#catalog = catalog;
  }

  /** Resolves when the facts are on disk, and visible to the next question. A refusal has the kind `busy`. */
  write(facts: readonly Fact[], source: string, heldSeqs: readonly number[] = []): Promise<Written> {
    return new Promise((resolve, reject) => {
      if (this.#failure && performance.now() < this.#failure.until) throw this.#failure.error;
      const weight = facts.reduce((sum, fact) => sum + weightOf(fact), 0);
      if (this.#waitingWeight > 0 && this.#waitingWeight + weight > MAX_WAITING_WEIGHT) {
        throw new FootfallError("overloaded", "Events are arriving faster than they can be stored. Try again.", {
          kind: "busy",
        });
      }
      this.#waiting.push({ facts, source, heldSeqs, weight, resolve, reject });
      this.#waitingWeight += weight;
      this.#draining ??= this.#drain();
    });
  }

  /** For a commit that renames ids. Call it inside that commit. */
  forgetIds(): void {
    this.#ids = new LiveIds();
  }

  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      // Requests that have already reached this process join in.
      await nextTurn();
      let weight = 0;
      let taken = 0;
      while (taken < this.#waiting.length && weight < COMMIT_WEIGHT) weight += this.#waiting[taken++].weight;
      const requests = this.#waiting.splice(0, taken);
      try {
        const results = await this.#catalog.commit((commit) => this.#store(commit, requests));
        for (const [i, request] of requests.entries()) request.resolve(results[i]);
        this.#waitingWeight -= weight;
      } catch (cause) {
        const error = notStored(cause);
        this.#failure = { error, until: performance.now() + REST_AFTER_FAILURE_MS };
        this.#ids = new LiveIds();
        this.#memory = undefined;
        this.#waitingWeight = 0;
        for (const request of [...requests, ...this.#waiting.splice(0)]) request.reject(error);
      }
    }
    this.#draining = undefined;
  }

  async #store(commit: Commit, sent: readonly Request[]): Promise<Written[]> {
    const screen = await this.#erased.screen(commit);
    const requests = sent.map((request) => ({ ...request, facts: request.facts.map(screen) }));
    const { eventNames, repeats, signedIn } = await this.#recall(commit);
    await this.#ids.catchUp(commit);
    const hasRoomFor = ({ name }: Event): boolean =>
      eventNames.has(name) || (eventNames.size < LIMITS.eventNames && Boolean(eventNames.add(name)));
    const canRepeat = (fact: Fact): fact is Event | ProfileWrite =>
      fact.type === "profile" || (fact.type === "event" && hasRoomFor(fact));
    const { originals, undecided } = await repeats.find(
      commit.snapshot,
      requests.flatMap(({ facts }) => facts.filter(canRepeat)),
    );

    const rows = new LiveRows(commit, this.#ids, signedIn);
    const results = requests.map(({ facts, source }) => {
      const written: Written = { events: 0, repeats: 0, held: 0, refused: new Map() };
      for (const fact of facts) {
        if ((fact.type === "event" || fact.type === "profile") && undecided.has(fact)) {
          rows.hold(fact, source);
          written.held += Number(fact.type === "event");
          continue;
        }
        if (fact.type === "profile" && originals.has(fact)) continue;
        if (fact.type !== "event") rows.add(fact, source);
        else if (!eventNames.has(fact.name)) {
          const reason = `The project has ${LIMITS.eventNames} event names, and no room for ${quoted(fact.name)}.`;
          const raw = JSON.stringify({ ...fact, properties: Object.fromEntries(fact.properties) });
          rows.add({ type: "reject", reason, raw, ids: [fact.userId ?? [], fact.anonymousId ?? []].flat() }, source);
          written.refused.set(fact, reason);
        } else if (originals.has(fact)) {
          if (mayComeBack(fact, source, originals.get(fact) as Sighting)) rows.addRepeat(fact, source);
          written.repeats++;
        } else {
          rows.add(fact, source);
          written.events++;
        }
      }
      rows.traffic.add(source, "events", written.events);
      rows.traffic.add(source, "repeats", written.repeats);
      return written;
    });
    await rows.store();
    await deleteHeld(
      commit.db,
      requests.flatMap(({ heldSeqs }) => heldSeqs),
    );
    return results;
  }

  async #recall({ db, state }: Commit): Promise<Memory> {
    const validFor = `${state.epoch} ${state.lastImport}`;
    if (this.#memory?.validFor !== validFor) {
      const eventNames = new Set((await readEventNames(db)).map(({ name }) => name));
      this.#memory = { validFor, eventNames, repeats: new LiveRepeats(), signedIn: await SignedIn.read(db) };
    }
    return this.#memory;
  }
}

/** Whether an undo or a backfill could take the original away and leave this repeat. */
function mayComeBack({ time }: Event, source: string, original: Sighting): boolean {
  // One that matched only by its uncorrected time is a retry, which the stored times could not tell from a new event.
  if (original.batch === LIVE_BATCH && Math.abs(original.time - time) > REPEAT_WINDOW_MS) return false;
  return original.source !== source || canBeParted(original, { time, batch: LIVE_BATCH });
}

function weightOf(fact: Fact): number {
  return "properties" in fact ? Math.max(1, Math.ceil(fact.properties.size / PROPERTIES_PER_WEIGHT)) : 1;
}
