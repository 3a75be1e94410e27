import { FootfallError } from "../../model/errors.ts";
import type { CountsOf, PeoplePlan, Plan, Reader, ReadSettings } from "../../query/engine.ts";
import type { Dimension, Scope } from "../../query/expr/dimension.ts";
import { isRangeOp, testsIn } from "../../query/expr/filter.ts";
import type { Grouped } from "../../query/groups.ts";
import { isTrendPlan } from "../../query/kinds/trend/plan.ts";
import type { PeopleResult } from "../../query/people.ts";
import { unlessAborted } from "../../query/time-limit.ts";
import { PROFILE_WRITES } from "../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { MEDIAN_MISSED } from "../kernels/median.ts";
import { kernelFor } from "../kernels/registry.ts";
import { readPeople } from "../readers/people.ts";
import { listPropertyNames, readColumnNames, readPropertyNames, WORD_KINDS } from "../readers/stored-names.ts";
import type { ViewSource } from "../readers/view.ts";
import { operatedNames } from "../readers/write-fold.ts";
import type { Rollups } from "../rollups/rollups.ts";
import { SqlCounter } from "../sql/counter.ts";
import type { ComputedValues } from "./index/computed-values.ts";
import { joinNeeds, type Lease, type Needs } from "./index/lease.ts";
import type { SourceName } from "./index/sources.ts";
import {
  type Contents,
  codesOf,
  contentsOf,
  fieldKey,
  type IndexSnapshot,
  type Job,
  type ValuesBySlot,
} from "./scan/job.ts";
import { NEEDS_SQL } from "./scan/key-space.ts";
import { snapshotTables } from "./snapshot-tables.ts";
import type { ShownGroups } from "./tasks.ts";
import type { View } from "./views/follower.ts";
import type { WorkerPool } from "./worker-pool.ts";

/** Thrown where a plan reads what its lease lacks. */
export class NotIndexed extends Error {
  readonly needs: Needs;

  constructor(needs: Needs) {
    super("The index lacks what the question reads.");
    this.needs = needs;
  }
}

interface EngineParts {
  readonly views: ViewSource;
  readonly workers: WorkerPool;
  readonly rollups: Rollups;
  readonly computed: ComputedValues;
}

/** Answers plans from one lease of the index. The main thread only hands out the work. */
export class IndexReader implements Reader {
  readonly eventNames: readonly string[];
  readonly span: readonly [number, number] | null;
  ranAsSql = false;
  /** What the index lacked, where SQL was quicker than building it. */
  notWaitedFor: Needs | undefined;
  readonly #parts: EngineParts;
  readonly #lease: Lease;
  readonly #view: View;
  readonly #workers: WorkerPool;
  readonly #settings: ReadSettings;
  /** Set to 1 when the signal aborts. It is shared memory, so the workers see it and stop. */
  readonly #stop: Int32Array;

  constructor(parts: EngineParts, lease: Lease, settings: ReadSettings, stop: Int32Array) {
    this.eventNames = lease.view.eventNames;
    this.span = lease.view.span;
    this.#parts = parts;
    this.#lease = lease;
    this.#view = lease.view;
    this.#workers = parts.workers;
    this.#settings = settings;
    this.#stop = stop;
  }

  async hasProperty(ref: Dimension): Promise<boolean> {
    return (await this.#lookUp(ref)) !== undefined;
  }

  propertyNames(scope: Scope): Promise<string[]> {
    const read = (): Promise<string[]> => this.#read((db) => listPropertyNames(db, WORD_KINDS[scope]));
    return scope === "event" ? this.#view.names.eventProperties(read) : read();
  }

  columnNames(scope: Scope): Promise<string[]> {
    return this.#view.names.columns(scope, () => this.#read((db) => readColumnNames(db, WORD_KINDS[scope])));
  }

  async count<P extends Plan>(plan: P): Promise<Grouped<CountsOf<P>>> {
    const { usesRollups, timezone, signal } = this.#settings;
    const rolledUp =
      usesRollups && isTrendPlan(plan) && (await this.#parts.rollups.count(plan, this.#view, timezone, signal));
    if (rolledUp) return rolledUp as Grouped<CountsOf<P>>;
    return this.#orInSql(this.#countInIndex(plan), (counter) => counter.count(plan));
  }

  people(plan: PeoplePlan): Promise<PeopleResult> {
    return this.#orInSql(this.#peopleInIndex(plan), (counter) => counter.people(plan));
  }

  mostGroups(plan: Plan): Promise<number> {
    const inIndex = this.#prepare(plan).then((job) => this.#workers.runOnAny("countPossibleGroups", job));
    return inIndex.catch((error) => (error.code === NEEDS_SQL ? Number.POSITIVE_INFINITY : Promise.reject(error)));
  }

  /** SQL is far slower, but it needs no index, and streams the texts that one would have to hold. */
  #orInSql<T>(fromIndex: Promise<T>, inSql: (counter: SqlCounter) => Promise<T>): Promise<T> {
    const answer = async (snapshot: Snapshot): Promise<T> => {
      this.ranAsSql = true;
      return inSql(new SqlCounter(await snapshotTables(snapshot, this.#view), (query) => snapshot.db.rows(query)));
    };
    return fromIndex.catch((error) =>
      error.code === NEEDS_SQL
        ? this.#parts.views.readFor(this.#view.state, answer, this.#settings.signal)
        : Promise.reject(error),
    );
  }

  async #countInIndex<P extends Plan>(plan: P): Promise<Grouped<CountsOf<P>>> {
    const job = await this.#prepare(plan);
    const shown = await this.#shownGroups(job);
    const tally = async (keepsAll: boolean): Promise<Grouped<unknown>> => {
      const shares = await this.#workers.runOnAll("tally", { job, shown, keepsAll, stop: this.#stop });
      return this.#workers.runOnAny("finish", { job, shown, shares });
    };
    const counts = await tally(false).catch((error) =>
      error.code === MEDIAN_MISSED ? tally(true) : Promise.reject(error),
    );
    return counts as Grouped<CountsOf<P>>;
  }

  async #peopleInIndex({ of, focus, group, page }: PeoplePlan): Promise<PeopleResult> {
    const job = await this.#prepare(of);
    const wanted =
      typeof group === "string" ? { isNot: group === "all" ? [] : await this.#largestGroups(job) } : { is: group };
    const sought = { job, focus, group: wanted };
    const shares = await this.#workers.runOnAll("findPeople", { ...sought, stop: this.#stop });
    const rootOf = this.#view.roots;
    const roots = Uint32Array.from(
      shares.flatMap((slots) => [...slots]),
      (slot) => rootOf[slot],
    );
    return this.#read((db) => readPeople(db, this.#view, roots, page));
  }

  async #shownGroups(job: Job): Promise<ShownGroups> {
    const { plan } = job;
    if (plan.breakdown === null || !kernelFor(plan).rankedTally?.(plan)) return this.#largestGroups(job);
    const keyCount = await this.#workers.runOnAny("countPossibleGroups", job);
    return keyCount <= plan.breakdown.limit ? keyCount : this.#largestGroups(job);
  }

  async #largestGroups(job: Job): Promise<number[]> {
    if (job.plan.breakdown === null) return [];
    const shares = await this.#workers.runOnAll("rank", { job, stop: this.#stop });
    return this.#workers.runOnAny("chooseGroups", { job, shares });
  }

  async #prepare(plan: Plan): Promise<Job> {
    const known = new Set(this.eventNames);
    const selections = kernelFor(plan)
      .selections(plan)
      .map((selection) => ({
        ...selection,
        selectors: selection.selectors.map(({ events, filter }) => ({
          events: events?.filter((name) => known.has(name)) ?? null,
          filter,
        })),
      }));
    const listProperties: string[] = [];
    for (const filter of selections.flatMap(({ selectors }) => selectors.flatMap(({ filter }) => testsIn(filter)))) {
      if (isRangeOp(filter.op) && filter.scope === "event" && (await this.#lookUp(filter))?.hasLists)
        listProperties.push(filter.property);
    }
    const reading = { plan, selections, listProperties };
    const { events, personProperties } = contentsOf(reading);
    const operated = await this.#view.names.computed(personProperties, () =>
      this.#read((db) => operatedNames(db, PROFILE_WRITES.from)),
    );
    const written = personProperties.filter((property) => !operated.includes(property));
    const writes = { names: written, fields: written.map((property) => codesOf({ property })) };
    const needs = { events, ...(written.length > 0 && { writes }) };
    const snapshots = {
      events: await this.#snapshot("events", needs),
      writes: needs.writes && (await this.#snapshot("writes", needs)),
    };
    const [computed, { signal }] = [new Map<string, ValuesBySlot>(), this.#settings];
    for (const property of operated)
      computed.set(property, await unlessAborted(this.#parts.computed.at(this.#view, property), signal));
    return { ...reading, ...snapshots, computed };
  }

  async #snapshot(name: SourceName, needs: Needs): Promise<IndexSnapshot> {
    const [{ pinned, refused }, contents] = [this.#lease, needs[name] as Contents];
    if (contents.fields.some((field) => refused[name]?.has(fieldKey(field))))
      throw new FootfallError(NEEDS_SQL, "A property's texts are too large to index.");
    const snapshot = pinned[name]?.snapshotOf(contents);
    if (snapshot) return snapshot;
    if (name !== "events" || !(await this.#lease.isFarFrom(contents))) throw new NotIndexed(needs);
    this.notWaitedFor = joinNeeds(this.notWaitedFor, needs);
    throw new FootfallError(NEEDS_SQL, "The index has too many other events to add first.");
  }

  #lookUp(ref: Dimension): Promise<{ readonly hasLists: boolean } | undefined> {
    return this.#view.names.property(ref, () =>
      this.#read(async (db) => (await readPropertyNames(db, WORD_KINDS[ref.scope], ref.property)).at(0)),
    );
  }

  #read<T>(work: (db: Connection) => Promise<T>): Promise<T> {
    return this.#parts.views.readFor(this.#view.state, ({ db }) => work(db));
  }
}
