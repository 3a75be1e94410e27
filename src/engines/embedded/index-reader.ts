import { FootfallError } from "../../model/errors.ts";
import type { PeoplePlan, Reader, ReadSettings, ValueSample } from "../../query/engine.ts";
import { foldCondition, isSameUnit, leavesOf, passesWithNoEvents } from "../../query/expr/conditions.ts";
import type { Among, Condition, CountsOf, Plan, Unit } from "../../query/expr/plan.ts";
import type { Scope, StoredProperty } from "../../query/expr/schema.ts";
import type { Grouped } from "../../query/groups.ts";
import { isTrendPlan } from "../../query/kinds/trend/plan.ts";
import { type Listed, type PeoplePage, type PeopleResult, withAttempts } from "../../query/people.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import type { UsedIds } from "../../store/catalog/used-ids.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { MEDIAN_MISSED } from "../kernels/median.ts";
import { kernelFor } from "../kernels/registry.ts";
import { findListedIds } from "../readers/listed-ids.ts";
import { readPage } from "../readers/people.ts";
import { pageOfKeys } from "../readers/record-pages.ts";
import {
  listPropertyNames,
  readColumnNames,
  readPropertyNames,
  readRecordProperties,
  WORD_KINDS,
} from "../readers/stored-names.ts";
import { sampleValues } from "../readers/value-samples.ts";
import type { ViewSource } from "../readers/view.ts";
import { storedRecordWrites } from "../readers/write-fold.ts";
import type { Rollups } from "../rollups/rollups.ts";
import { SqlCounter } from "../sql/counter.ts";
import { gather } from "./blocks/rows.ts";
import type { ComputedValues } from "./index/computed-values.ts";
import type { Lease } from "./index/lease.ts";
import type { Units } from "./index/unit-keys.ts";
import { Jobs } from "./jobs.ts";
import { sessionIdOf } from "./scan/by-session.ts";
import type { Job } from "./scan/job.ts";
import { NEEDS_SQL } from "./scan/key-space.ts";
import { snapshotFacts } from "./snapshot-facts.ts";
import type { PeopleWanted, ShownGroups } from "./tasks.ts";
import type { View } from "./views/follower.ts";
import type { WorkerPool } from "./worker-pool.ts";

interface EngineParts {
  readonly views: ViewSource;
  readonly workers: WorkerPool;
  readonly rollups: Rollups;
  readonly computed: ComputedValues;
  readonly units: Units;
  readonly usedIds: UsedIds;
}

interface Page {
  readonly listed: PeopleResult<Listed>;
  /** Of those on it. */
  readonly slots: readonly number[];
}

/** How the workers find the people behind one number. */
interface Search extends PeopleWanted {
  readonly job: Job;
}

/** Answers plans from one lease of the index. The main thread only hands out the work. */
export class IndexReader implements Reader {
  readonly eventNames: readonly string[];
  readonly span: readonly [number, number] | null;
  ranAsSql = false;
  readonly jobs: Jobs;
  readonly #parts: EngineParts;
  readonly #view: View;
  readonly #workers: WorkerPool;
  readonly #settings: ReadSettings;
  /** Set to 1 when the signal aborts. It is shared memory, so the workers see it and stop. */
  readonly #stop: Int32Array;

  constructor(parts: EngineParts, lease: Lease, settings: ReadSettings, stop: Int32Array) {
    this.eventNames = lease.view.eventNames;
    this.span = lease.view.span;
    this.#parts = parts;
    this.#view = lease.view;
    this.#workers = parts.workers;
    this.#settings = settings;
    this.#stop = stop;
    this.jobs = new Jobs({
      ...{ lease, computed: parts.computed, units: parts.units, workers: parts.workers, signal: settings.signal, stop },
      read: (work) => this.#read(work),
      lookUp: (property) => this.#lookUp(property),
      slotsOf: (who, unit) => this.#slotsOf(who, unit),
    });
  }

  async hasProperty(ref: StoredProperty): Promise<boolean> {
    return (await this.#lookUp(ref)) !== undefined;
  }

  propertyNames(scope: Scope): Promise<string[]> {
    const read = (): Promise<string[]> => this.#read((db) => listPropertyNames(db, WORD_KINDS[scope]));
    return scope === "event" ? this.#view.names.eventProperties(read) : read();
  }

  recordProperties(names: readonly string[], among?: readonly string[]): Promise<string[]> {
    const read = (): Promise<string[]> => this.#read((db) => readRecordProperties(db, names, among));
    return among ? this.#view.names.recordProperties(JSON.stringify([names, among]), read) : read();
  }

  columnNames(scope: Scope): Promise<string[]> {
    return this.#view.names.columns(scope, () => this.#read((db) => readColumnNames(db, WORD_KINDS[scope])));
  }

  sampleValues(scope: Scope, properties: readonly string[], events: readonly string[] | null): Promise<ValueSample[]> {
    const [{ state }, { views }] = [this.#view, this.#parts];
    return sampleValues(state, (work) => views.readFor(state, work, this.#settings.signal), {
      scope,
      properties,
      events,
    });
  }

  async count<P extends Plan>(plan: P): Promise<Grouped<CountsOf<P>>> {
    const { usesRollups, timezone, signal } = this.#settings;
    const rolledUp =
      usesRollups && isTrendPlan(plan) && (await this.#parts.rollups.count(plan, this.#view, timezone, signal));
    if (rolledUp) return rolledUp as Grouped<CountsOf<P>>;
    return this.#orInSql(this.#countInIndex(plan), (counter) => counter.count(plan));
  }

  people(plan: PeoplePlan): Promise<PeopleResult<Listed>> {
    return this.#orInSql(this.#peopleInIndex(plan), (counter) => counter.people(plan), plan.who.type !== "among");
  }

  mostGroups(plan: Plan): Promise<number> {
    const inIndex = this.#prepare(plan).then((job) => this.#workers.runOnAny("countPossibleGroups", job));
    return inIndex.catch((error) => (error.code === NEEDS_SQL ? Number.POSITIVE_INFINITY : Promise.reject(error)));
  }

  /** SQL is far slower, but it needs no index, and streams the texts that one would have to hold. */
  #orInSql<T>(fromIndex: Promise<T>, inSql: (counter: SqlCounter) => Promise<T>, needsUse = false): Promise<T> {
    const answer = async (snapshot: Snapshot): Promise<T> => {
      this.ranAsSql = true;
      const inUse = needsUse ? await this.#parts.usedIds.read(snapshot) : undefined;
      return inSql(
        new SqlCounter(await snapshotFacts(snapshot, this.#view, inUse), (query) => snapshot.db.rows(query)),
      );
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

  async #peopleInIndex({ who, unit, page, isOfQuestion }: PeoplePlan): Promise<PeopleResult<Listed>> {
    if (page.limit === 0) return { total: await this.#countWho(who, unit), people: [], cursor: null };
    if (sessionIdOf(unit)) throw new FootfallError(NEEDS_SQL, "The index has no texts for sessions' ids.");
    const search = isOfQuestion && who.type === "among" ? await this.#searchFor(who) : undefined;
    const found = await (search ? this.#slotsBehind(search) : this.#slotsInUse(who, unit));
    const { listed, slots } = await (unit ? this.#pageOfKeys(found, unit, page) : this.#pageOfPeople(found, page));
    if (!search || !kernelFor(search.job.plan).findAttempts) return listed;
    const shares = await this.#workers.runOnAll("findAttempts", { ...search, slots, stop: this.#stop });
    const attempts = new Map(shares.flat());
    return withAttempts(
      listed,
      slots.map((slot) => attempts.get(slot) as number[]),
    );
  }

  async #pageOfPeople(found: Uint32Array, page: PeoplePage): Promise<Page> {
    const roots = gather(this.#view.roots, found, found);
    const { listed, shownRoots } = await this.#read((db) => readPage(db, this.#view, roots, page));
    return { listed, slots: shownRoots.map((root) => this.#view.slots[root]) };
  }

  async #pageOfKeys(slots: Uint32Array, unit: Unit, page: PeoplePage): Promise<Page> {
    const keys = this.jobs.keysOf(unit);
    const later = await this.#workers.runOnAny("sortKeys", {
      keys: keys.texts,
      slots,
      after: page.after,
      count: page.limit + 1,
    });
    const listed = await this.#read(async (db) => {
      const writes = await storedRecordWrites(db, this.#view.state);
      return pageOfKeys(
        later,
        { total: slots.length, limit: page.limit },
        { writes, names: unit.recordNames, properties: page.properties, run: (query) => db.rows(query) },
      );
    });
    return { listed, slots: listed.people.map(({ key }) => keys.slotOf(key)) };
  }

  async #slotsOf(who: Condition, unit: Unit | undefined): Promise<Uint32Array> {
    if (who.type === "among") return this.#slotsBehind(await this.#searchFor(who));
    if (who.type !== "ids") return this.#slotsPassing(who, unit);
    const ids = await findListedIds((work) => this.#read(work), this.#view, who.ids);
    return Uint32Array.from(ids, (id) => this.#view.slots[id]);
  }

  async #searchFor({ of, focus, group }: Among): Promise<Search> {
    const job = await this.#prepare(of);
    const wanted =
      typeof group === "string" ? { isNot: group === "all" ? [] : await this.#largestGroups(job) } : { is: group };
    return { job, focus, group: wanted };
  }

  async #slotsBehind(search: Search): Promise<Uint32Array> {
    return concatenated(await this.#workers.runOnAll("findPeople", { ...search, stop: this.#stop }));
  }

  async #countWho(who: Condition, unit: Unit | undefined): Promise<number> {
    if (who.type === "among" || mayPassWithNoFacts(who, unit)) return (await this.#slotsInUse(who, unit)).length;
    const job = await this.jobs.prepare({ selections: [], breakdown: null, who, unit });
    const counts = await this.#workers.runOnAll("countPassing", { job, stop: this.#stop });
    return counts.flat().reduce((sum, count) => sum + count, 0);
  }

  async #slotsPassing(who: Condition, unit: Unit | undefined): Promise<Uint32Array> {
    const job = await this.jobs.prepare({ selections: [], breakdown: null, who, unit });
    return concatenated((await this.#workers.runOnAll("findPassing", { job, stop: this.#stop })).flat());
  }

  async #slotsInUse(who: Condition, unit: Unit | undefined): Promise<Uint32Array> {
    if (who.type === "among") return this.#slotsOf(who, unit);
    if (!mayPassWithNoFacts(who, unit)) return this.#slotsPassing(who, unit);
    if (unit) {
      // It comes first, since it gives the records' keys their slots.
      const inUse = await this.jobs.keysInUse(unit);
      return (await this.#slotsPassing(who, unit)).filter((slot) => inUse[slot] === 1);
    }
    const [{ state, slots }, { views, usedIds }] = [this.#view, this.#parts];
    const passing = await this.#slotsPassing(who, unit);
    const inUse = await views.readFor(state, (snapshot) => usedIds.read(snapshot), this.#settings.signal);
    return passing.filter((id) => slots[id] === id && inUse[id] === 1);
  }

  async #shownGroups(job: Job): Promise<ShownGroups> {
    const { plan } = job;
    if (plan.breakdown === null || !kernelFor(plan).rankedTally?.(plan)) return this.#largestGroups(job);
    const keyCount = await this.#workers.runOnAny("countPossibleGroups", job);
    return keyCount <= plan.breakdown.limit ? keyCount : this.#largestGroups(job);
  }

  async #largestGroups(job: Job): Promise<number[]> {
    if (!job.plan.breakdown?.limit) return [];
    const shares = await this.#workers.runOnAll("rank", { job, stop: this.#stop });
    return this.#workers.runOnAny("chooseGroups", { job, shares });
  }

  async #prepare(plan: Plan): Promise<Job> {
    const reading = { selections: kernelFor(plan).selections(plan), breakdown: plan.breakdown };
    return { ...(await this.jobs.prepare(reading)), plan };
  }

  #lookUp(ref: StoredProperty): Promise<{ readonly hasLists: boolean } | undefined> {
    return this.#view.names.property(ref, () =>
      this.#read(async (db) => (await readPropertyNames(db, WORD_KINDS[ref.scope], ref.property)).at(0)),
    );
  }

  #read<T>(work: (db: Connection) => Promise<T>): Promise<T> {
    return this.#parts.views.readFor(this.#view.state, ({ db }) => work(db));
  }
}

function concatenated(shares: readonly ArrayLike<number>[]): Uint32Array {
  const all = new Uint32Array(shares.reduce((sum, { length }) => sum + length, 0));
  let end = 0;
  for (const share of shares) {
    all.set(share, end);
    end += share.length;
  }
  return all;
}

/** Otherwise only people pass, and nothing has to be read to tell them from the other numbers. */
function mayPassWithNoFacts(who: Condition, unit: Unit | undefined): boolean {
  const namesSomeone = (condition: Condition): boolean =>
    leavesOf(condition).some(
      (leaf) => ["ids", "key"].includes(leaf.type) || (leaf.type === "member" && namesSomeone(leaf.who)),
    );
  return namesSomeone(who) || passesWithNoFacts(who, unit);
}

function passesWithNoFacts(who: Condition, unit: Unit | undefined): boolean {
  return foldCondition<boolean>(who, {
    leaf: (leaf) =>
      leaf.type === "member"
        ? isSameUnit(leaf.unit, unit) && passesWithNoFacts(leaf.who, unit)
        : leaf.type === "somebody" || (leaf.type === "did" && passesWithNoEvents(leaf)),
    all: (parts) => parts.every(Boolean),
    any: (parts) => parts.some(Boolean),
    not: (part) => !part,
  });
}
