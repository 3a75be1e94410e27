import type { PeoplePlan, Reader, ReadSettings } from "../../query/engine.ts";
import { foldCondition, leavesOf, passesWithNoEvents } from "../../query/expr/conditions.ts";
import type { Among, Condition, CountsOf, Ids, Plan } from "../../query/expr/plan.ts";
import type { Scope, StoredProperty } from "../../query/expr/schema.ts";
import type { Grouped } from "../../query/groups.ts";
import { isTrendPlan } from "../../query/kinds/trend/plan.ts";
import { type PeopleResult, withAttempts } from "../../query/people.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import type { UsedIds } from "../../store/catalog/used-ids.ts";
import type { Connection } from "../../store/duckdb/database.ts";
import { MEDIAN_MISSED } from "../kernels/median.ts";
import { kernelFor } from "../kernels/registry.ts";
import { findListedIds } from "../readers/listed-ids.ts";
import { readPage } from "../readers/people.ts";
import { listPropertyNames, readColumnNames, readPropertyNames, WORD_KINDS } from "../readers/stored-names.ts";
import type { ViewSource } from "../readers/view.ts";
import type { Rollups } from "../rollups/rollups.ts";
import { SqlCounter } from "../sql/counter.ts";
import { gather } from "./blocks/rows.ts";
import type { ComputedValues } from "./index/computed-values.ts";
import type { Lease } from "./index/lease.ts";
import { Jobs } from "./jobs.ts";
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
  readonly usedIds: UsedIds;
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
      ...{ lease, computed: parts.computed, signal: settings.signal },
      read: (work) => this.#read(work),
      lookUp: (property) => this.#lookUp(property),
      slotsOf: (membership) => this.#slotsOf(membership),
    });
  }

  async hasProperty(ref: StoredProperty): Promise<boolean> {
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

  async #peopleInIndex({ who, page, isOfQuestion }: PeoplePlan): Promise<PeopleResult> {
    if (page.limit === 0) return { total: await this.#countWho(who), people: [], cursor: null };
    const search = isOfQuestion && who.type === "among" ? await this.#searchFor(who) : undefined;
    const found = await (search ? this.#slotsBehind(search) : this.#slotsWho(who));
    const roots = gather(this.#view.roots, found, found);
    const { listed, shownRoots } = await this.#read((db) => readPage(db, this.#view, roots, page));
    if (!search || !kernelFor(search.job.plan).findAttempts) return listed;
    const slots = shownRoots.map((root) => this.#view.slots[root]);
    const shares = await this.#workers.runOnAll("findAttempts", { ...search, slots, stop: this.#stop });
    const attempts = new Map(shares.flat());
    return withAttempts(
      listed,
      slots.map((slot) => attempts.get(slot) as number[]),
    );
  }

  async #slotsOf(membership: Among | Ids): Promise<Uint32Array> {
    if (membership.type === "ids") {
      const ids = await findListedIds((work) => this.#read(work), this.#view, membership.ids);
      return Uint32Array.from(ids, (id) => this.#view.slots[id]);
    }
    return this.#slotsBehind(await this.#searchFor(membership));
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

  async #countWho(who: Condition): Promise<number> {
    if (who.type === "among" || mayPassWithNoFacts(who)) return (await this.#slotsWho(who)).length;
    const job = await this.jobs.prepare({ selections: [], breakdown: null, who });
    const counts = await this.#workers.runOnAll("countPassing", { job, stop: this.#stop });
    return counts.flat().reduce((sum, count) => sum + count, 0);
  }

  async #slotsWho(who: Condition): Promise<Uint32Array> {
    if (who.type === "among") return this.#slotsOf(who);
    const job = await this.jobs.prepare({ selections: [], breakdown: null, who });
    const passing = concatenated((await this.#workers.runOnAll("findPassing", { job, stop: this.#stop })).flat());
    if (!mayPassWithNoFacts(who)) return passing;
    const [{ state, slots }, { views, usedIds }] = [this.#view, this.#parts];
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
function mayPassWithNoFacts(who: Condition): boolean {
  if (leavesOf(who).some(({ type }) => type === "ids")) return true;
  return foldCondition<boolean>(who, {
    leaf: (leaf) => leaf.type === "somebody" || (leaf.type === "did" && passesWithNoEvents(leaf)),
    all: (parts) => parts.every(Boolean),
    any: (parts) => parts.some(Boolean),
    not: (part) => !part,
  });
}
