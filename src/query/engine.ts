import type { Condition, CountsOf, Plan, Unit } from "./expr/plan.ts";
import type { Scope, StoredProperty } from "./expr/schema.ts";
import type { Grouped } from "./groups.ts";
import type { Listed, PeoplePage, PeopleResult } from "./people.ts";

export interface PeoplePlan {
  /** It is about people. Of all who have a stored fact, those who pass it are listed. */
  readonly who: Condition;
  /** With one, its keys are listed: those that an event has, or that have a record. */
  readonly unit?: Unit | undefined;
  readonly page: PeoplePage;
  /** Whether `who` is the list's own question, and not a filter. A funnel's people then come with their attempts. */
  readonly isOfQuestion?: boolean;
}

export interface KnownNames {
  readonly eventNames: readonly string[];
  /** The times of the first and last events; `null` when there are none. */
  readonly span: readonly [first: number, last: number] | null;
  hasProperty(property: StoredProperty): Promise<boolean>;
  /** The most used, for suggestions. */
  propertyNames(scope: Scope): Promise<string[]>;
  /** Of the records that are kept under these names: the most used properties, or those of `among` that any has. */
  recordProperties(names: readonly string[], among?: readonly string[]): Promise<string[]>;
  /** The properties that are headers of imported tables. */
  columnNames(scope: Scope): Promise<string[]>;
}

/** What some of a property's stored values are like. */
export interface ValueSample {
  readonly uses: number;
  /** How many different ones. */
  readonly values: number;
  /** Of more or fewer elements than one. */
  readonly hasLists: boolean;
}

/** Counts a project's facts as they were at one moment. */
export interface Reader extends KnownNames {
  /** That moment as an ISO instant, if it is not the present. */
  readonly asOf?: string;
  /** Whether an engine with an index has counted anything without it. */
  readonly ranAsSql?: boolean;
  count<P extends Plan>(plan: P): Promise<Grouped<CountsOf<P>>>;
  people(plan: PeoplePlan): Promise<PeopleResult<Listed>>;
  /** One for each property, from the events with these names (`null`: any) or from people. It indexes nothing. */
  sampleValues(scope: Scope, properties: readonly string[], events: readonly string[] | null): Promise<ValueSample[]>;
  /** How many groups a breakdown could have at most, from an engine that knows without counting. */
  mostGroups?(plan: Plan): Promise<number>;
}

export interface ReadSettings {
  /** The project's, in which rollups keep their days. */
  readonly timezone: string;
  readonly usesRollups: boolean;
  readonly signal?: AbortSignal;
}

/** Counts what plans ask for. Defaults, calendars and presentation are not its business. */
export interface Engine {
  readonly name: string;
  /** May run `work` again, if the facts that it read were taken back meanwhile. */
  read<T>(work: (reader: Reader) => Promise<T>, settings: ReadSettings): Promise<T>;
}
