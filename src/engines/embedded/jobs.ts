import { FootfallError } from "../../model/errors.ts";
import type { Among, Ids } from "../../query/expr/plan.ts";
import type { StoredProperty } from "../../query/expr/schema.ts";
import { unlessAborted } from "../../query/time-limit.ts";
import { PROFILE_WRITES } from "../../store/catalog/event-rows.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { operatedNames } from "../readers/write-fold.ts";
import type { ComputedValues } from "./index/computed-values.ts";
import { joinNeeds, type Lease, type Needs } from "./index/lease.ts";
import type { SourceName } from "./index/sources.ts";
import {
  type Contents,
  codesOf,
  fieldKey,
  type IndexSnapshot,
  type Reading,
  type ScanJob,
  type ValuesBySlot,
} from "./scan/job.ts";
import { NEEDS_SQL } from "./scan/key-space.ts";
import { Reads } from "./scan/reads.ts";

/** Thrown where a plan reads what its lease lacks. */
export class NotIndexed extends Error {
  readonly needs: Needs;

  constructor(needs: Needs) {
    super("The index lacks what the question reads.");
    this.needs = needs;
  }
}

interface JobSources {
  readonly lease: Lease;
  readonly computed: ComputedValues;
  readonly signal: AbortSignal | undefined;
  read<T>(work: (db: Connection) => Promise<T>): Promise<T>;
  lookUp(property: StoredProperty): Promise<{ readonly hasLists: boolean } | undefined>;
  slotsOf(membership: Among | Ids): Promise<ArrayLike<number>>;
}

/** Gathers what the workers need for each pass of one question. */
export class Jobs {
  /** What the index lacked, where SQL was quicker than building it. */
  notWaitedFor: Needs | undefined;
  readonly #sources: JobSources;
  /** The passes of a question, and those of its warnings, share these. */
  readonly #members = new Map<Among | Ids, Uint8Array>();

  constructor(sources: JobSources) {
    this.#sources = sources;
  }

  async prepare(wanted: Omit<Reading, "listProperties">): Promise<ScanJob> {
    const { lease, read, lookUp, signal } = this.#sources;
    const { view } = lease;
    const listProperties: string[] = [];
    for (const property of new Reads({ ...wanted, listProperties }).compared)
      if ((await lookUp({ property, scope: "event" }))?.hasLists) listProperties.push(property);
    const reading = { ...wanted, listProperties };
    const { names, hasAllNames, needsNames, fields, personProperties, histories, memberships } = new Reads(reading);

    const operated = await view.names.computed([...personProperties], () =>
      read((db) => operatedNames(db, PROFILE_WRITES.from)),
    );
    if (operated.some((property) => histories.has(property)))
      throw new FootfallError(NEEDS_SQL, "The index has only the present value of a property with operations.");
    const written = [...personProperties].filter((property) => !operated.includes(property));
    const stored = view.eventNames.filter((name) => names.has(name) || (hasAllNames && needsNames));
    const needs = {
      events: { names: stored, allNames: hasAllNames, fields },
      ...(written.length > 0 && {
        writes: { names: written, fields: written.map((property) => codesOf({ property })) },
      }),
    };
    const events = await this.#snapshot("events", needs);
    const writes = needs.writes && (await this.#snapshot("writes", needs));

    const computed = new Map<string, ValuesBySlot>();
    for (const property of operated)
      computed.set(property, await unlessAborted(this.#sources.computed.at(view, property), signal));
    const members = new Map<Among | Ids, Uint8Array>();
    for (const membership of memberships) members.set(membership, await this.#membersOf(membership));
    return { ...reading, idCount: view.state.idCount, events, writes, computed, members };
  }

  async #membersOf(membership: Among | Ids): Promise<Uint8Array> {
    if (!this.#members.has(membership)) {
      const slots = await this.#sources.slotsOf(membership);
      const members = new Uint8Array(new SharedArrayBuffer(this.#sources.lease.view.state.idCount + 1));
      for (let i = 0; i < slots.length; i++) members[slots[i]] = 1;
      this.#members.set(membership, members);
    }
    return this.#members.get(membership) as Uint8Array;
  }

  async #snapshot(name: SourceName, needs: Needs): Promise<IndexSnapshot> {
    const [{ lease }, contents] = [this.#sources, needs[name] as Contents];
    if (contents.fields.some((field) => lease.refused[name]?.has(fieldKey(field))))
      throw new FootfallError(NEEDS_SQL, "A property's texts are too large to index.");
    const snapshot = lease.pinned[name]?.snapshotOf(contents);
    if (snapshot) return snapshot;
    if (name !== "events" || !(await lease.isFarFrom(contents))) throw new NotIndexed(needs);
    this.notWaitedFor = joinNeeds(this.notWaitedFor, needs);
    throw new FootfallError(NEEDS_SQL, "The index has too many other events to add first.");
  }
}
