import { FootfallError } from "../../model/errors.ts";
import { readEventName } from "../../model/facts.ts";
import { LIMITS } from "../../model/limits.ts";
import { flatten, isRecord, type Scalar, type Value } from "../../model/values.ts";
import { isAgentField } from "./agent-fields.ts";
import { withoutSecrets } from "./secrets.ts";

/** A JSON object of which nothing is known yet. */
export type Fields = Readonly<Record<string, unknown>>;
export type Properties = Map<string, Value | null>;

/** Where SDKs put the sender's IP address, which is never stored. */
export const IP_FIELDS: readonly string[] = ["$ip", "ip", "context.ip", "request_ip"];

const NO_FIELDS: Fields = Object.freeze({});

export function callObject(call: unknown): Fields {
  if (isRecord(call)) return call;
  throw new FootfallError("bad_call", "A call must be a JSON object.");
}

/** The object in a field that may be left out. */
export function objectIn(call: Fields, field: string): Fields {
  const value = call[field] ?? NO_FIELDS;
  if (isRecord(value)) return value;
  // PHP writes an empty object as [].
  if (Array.isArray(value) && value.length === 0) return NO_FIELDS;
  throw new FootfallError("bad_call", `The call's ${field} must be an object.`, { path: field });
}

/** An event's name as it is stored. Some senders name an event after its URL, which may hold a secret. */
export function eventNameOf(value: unknown): string {
  return cleanName(readEventName(value));
}

/** Event or person properties as they are stored: with no IP address or user agent, and no secrets in URLs. */
export function propertiesOf(fields: Fields): Properties {
  const properties = flatten(fields);
  const renamed: [string, Value | null][] = [];
  for (const [name, value] of properties) {
    if (isPrivate(name)) properties.delete(name);
    else {
      const keptName = cleanName(name);
      const kept = value === null ? null : typeof value === "object" ? value.map(cleanScalar) : cleanScalar(value);
      if (keptName !== name) {
        properties.delete(name);
        renamed.push([keptName, kept]);
      } else if (kept !== value) properties.set(name, kept);
    }
  }
  for (const [name, value] of renamed) properties.set(name, value);
  return properties;
}

export function isPrivate(name: string): boolean {
  return (name.endsWith("ip") && (IP_FIELDS.includes(name) || name.endsWith(".$ip"))) || isAgentField(name);
}

export function lacks(properties: Properties, name: string): boolean {
  return (properties.get(name) ?? null) === null;
}

function cleanName(name: string): string {
  const kept = withoutSecrets(name);
  // `[removed]` may be longer than the secret was.
  return kept.length > LIMITS.nameLength ? kept.slice(0, LIMITS.nameLength).toWellFormed() : kept;
}

function cleanScalar(value: Scalar): Scalar {
  return typeof value === "string" ? withoutSecrets(value) : value;
}

/** The fields that are not the protocol's own. */
export function without(fields: Fields, names: ReadonlySet<string>): Fields {
  const rest: Record<string, unknown> = Object.create(null);
  for (const name in fields) if (!names.has(name)) rest[name] = fields[name];
  return rest;
}
