import { FootfallError } from "../../model/errors.ts";
import type { Fact, ProfileWrite, RecordName } from "../../model/facts.ts";
import type { FieldValues } from "../../model/group-calls.ts";
import type { Id } from "../../model/ids.ts";
import type { IdRule } from "../../store/repeats/shared-ids.ts";
import { type Fields, objectIn } from "../calls/fields.ts";
import { parseJson } from "../calls/json.ts";
import { epochTime, resolveTime } from "../calls/time.ts";

/** Says that the vendor knew this id as one of a person's. All with the same `person` are joined to the first user id. */
interface Membership {
  readonly type: "member";
  /** The vendor's name and its id for the person. */
  readonly person: string;
  readonly id: Id;
  readonly time: number;
}

/** Says that the properties written to this id at this time are those of one of the vendor's people. */
export interface Snapshot extends Omit<Membership, "type"> {
  readonly type: "snapshot";
  /** They are all that the person had then, so any other had been unset. */
  readonly isWhole: boolean;
}

export type RecordFact = Fact | Membership | Snapshot;

/** What a format's reader knows of its file. */
export interface RecordFile {
  readonly name: string;
  /** Its first records. */
  readonly sample: readonly Fields[];
  /** The zone of times that a user's program wrote without an offset. A vendor's own times are in UTC. */
  readonly timezone: string;
  readonly mixpanelTimezone: string | undefined;
  /** For profiles, in place of any time of their own. */
  readonly givenTime: number | undefined;
  readonly startedAt: number;
  /** From `--records`: the property under which its groups are kept. */
  readonly unit: string | undefined;
  warn(message: string): void;
}

/** Records whose fields say who did what and when, so that no column needs a role. */
export interface RecordFormat {
  readonly name: string;
  readonly ofPeople?: boolean;
  /** Its records are groups, or may be, so it takes a `unit`. */
  readonly ofGroups?: boolean;
  /** Its records repeat their person's data, so `ExportStager` stages them. Needed for a `Membership` or `Snapshot`. */
  readonly repeatsPeople?: boolean;
  /** Its properties are a warehouse's columns, whose names have lost the sender's spelling. */
  readonly hasPropertyColumns?: boolean;
  /** All its fields, if it has a fixed set, so that the import can warn of any other. */
  readonly fields?: ReadonlySet<string>;
  /** What becomes of a file's events that share an id with others. By default the repeat rule says. */
  idsOf?(sample: readonly Fields[]): IdRule | undefined;
  /** Whose a bad row is, where the rows are groups and not calls. */
  groupsOf?(valuesOf: FieldValues, file: RecordFile): RecordName[];
  fits(record: Fields): boolean;
  /** The function that it returns throws a `FootfallError` for a bad record. */
  reader(file: RecordFile): (record: Fields) => RecordFact[];
}

/** For a record whose facts set properties at its time. Where the vendor gives no `person` id, the owner's stands in. */
export function snapshotOf(
  facts: readonly Fact[],
  { scope, person, time, isWhole }: { scope: string; person: string | null; time: number; isWhole: boolean },
): Snapshot[] {
  const id = facts.find((fact): fact is ProfileWrite => fact.type === "profile" && fact.time === time)?.owner;
  return id ? [{ type: "snapshot", person: `${scope} ${person ?? `${id.kind} ${id.text}`}`, id, time, isWhole }] : [];
}

export function hasAll(record: Fields, ...fields: string[]): boolean {
  return fields.every((field) => field in record);
}

export function hasAny(record: Fields, ...fields: string[]): boolean {
  return fields.some((field) => field in record);
}

/** Parquet and CSV hold an object as its JSON. */
export function nestedIn(record: Fields, field: string): Fields {
  const value = record[field];
  if (typeof value !== "string") return objectIn(record, field);
  try {
    return objectIn({ [field]: value === "" ? null : parseJson(value) }, field);
  } catch {
    throw new FootfallError("bad_call", `The record's ${field} must be a JSON object.`, { path: field });
  }
}

const WITHOUT_ZONE = /^(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d(?:\.\d+)?)(?: UTC| Z|\+00)?$/;
/** Such as a spreadsheet's day number, or 20240131. */
const LOW_NUMBER = /^\d{1,8}(\.\d+)?$/;
const WITH_EXPONENT = /^\d([.,]\d{1,8})?e\+\d+$/i;

/** ISO 8601, in UTC unless it has an offset, or a number since 1970. */
export function utcTime(value: unknown): Date | undefined {
  const text = typeof value === "string" || typeof value === "number" ? String(value) : "";
  const refuse = (fault: string): never => {
    throw new FootfallError("bad_time", `The time ${text} ${fault}.`, { path: "timestamp" });
  };
  if (LOW_NUMBER.test(text)) refuse("is too low a number to count from 1970");
  if (WITH_EXPONENT.test(text)) refuse("has been rounded by a spreadsheet");
  // The spelling with T and Z is far quicker to read.
  const time = epochTime(typeof value === "string" ? value.replace(WITHOUT_ZONE, "$1T$2Z") : value, {});
  return time === undefined ? undefined : new Date(resolveTime(time, {}));
}
