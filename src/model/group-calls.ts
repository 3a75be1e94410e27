import type { RecordName } from "./facts.ts";
import { LIMITS } from "./limits.ts";
import { isRecord } from "./values.ts";

// Which records a call was meant for, though it could not be stored. Erasing a record finds its rejects by this.

/** The values of the fields with this name. */
export type FieldValues = (field: string) => unknown[];

/** The names are stored in one cell. */
const MOST_RECORDS = 10;
const JSON_VALUE = String.raw`"(?:[^"\\]|\\.)*"|-?[\d.]+(?=\s*[,}])|\{[^{}]*}|\{(?=\s*")`;

/** Of a call and its `properties`, or of any text that has some JSON in it, such as a call that is cut short. */
export function fieldValuesIn(call: unknown): FieldValues {
  if (typeof call === "string") return (field) => valuesInText(call, field);
  if (!isRecord(call)) return () => [];
  const { properties } = call;
  return (field) => {
    if (Object.hasOwn(call, field)) return [call[field]];
    if (!field.startsWith("$")) return [];
    return isRecord(properties) ? [properties[field] ?? []].flat() : fieldValuesIn(properties)(field);
  };
}

/** None for a call that writes to no record, such as an event that only names its company. */
export function recordsOfCall(valuesOf: FieldValues): RecordName[] {
  const typed = (prefix: string, type: string, key: string): RecordName[] =>
    textsIn(valuesOf(type)).flatMap((name) => recordsNamed(prefix + name, valuesOf(key)));
  const changesGroups =
    valuesOf("event_type").includes("$groupidentify") ||
    valuesOf("group_properties").some((given) => isRecord(given) && Object.keys(given).length > 0);
  const groups = changesGroups ? valuesOf("groups").filter(isRecord).flatMap(Object.entries) : [];
  return [
    ...(valuesOf("type").includes("group") ? recordsNamed("group_id", valuesOf("groupId")) : []),
    ...typed("$groups.", "$group_type", "$group_key"),
    ...typed("", "$group_key", "$group_id"),
    ...typed("groups.", "group_type", "group_value"),
    ...groups.flatMap(([type, ids]) => recordsNamed(`groups.${type}`, [ids].flat())),
    // The values that were taken out of a group call.
    ...(valuesOf("traits").length > 0 ? typed("", "unit", "key") : []),
  ].slice(0, MOST_RECORDS);
}

/** The same for the text of a call or a batch, which may be broken or cut short. */
export function recordsInText(text: string): RecordName[] {
  let calls: unknown[] = [text];
  try {
    const body = JSON.parse(text);
    calls = [body?.batch ?? body?.events ?? body].flat();
  } catch {
    // Its fields are searched for one by one.
  }
  return calls.flatMap((call) => recordsOfCall(fieldValuesIn(call)));
}

export function recordsNamed(unit: string, keys: readonly unknown[]): RecordName[] {
  const stored = (text: string): string => text.slice(0, LIMITS.nameLength).toWellFormed();
  return textsIn(keys).map((key) => ({ unit: stored(unit), key: stored(key.trim()) }));
}

function textsIn(values: readonly unknown[]): string[] {
  return values
    .slice(0, MOST_RECORDS)
    .flatMap((value) => (typeof value === "string" || typeof value === "number" ? String(value) : []));
}

function valuesInText(text: string, field: string): unknown[] {
  const name = JSON.stringify(field).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return [...text.matchAll(new RegExp(String.raw`${name}\s*:\s*(${JSON_VALUE})`, "g"))].map(([, json]) => {
    // As text, a long number keeps its digits.
    if (!/^["{]/.test(json)) return json;
    try {
      return JSON.parse(json);
    } catch {
      return json.startsWith("{") ? { unread: json } : null;
    }
  });
}
