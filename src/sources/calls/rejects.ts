import type { Ignored, Reject } from "../../model/facts.ts";
import { fieldValuesIn, recordsOfCall } from "../../model/group-calls.ts";
import { LIMITS } from "../../model/limits.ts";
import { isRecord } from "../../model/values.ts";
import { AGENT_FIELD } from "./agent-fields.ts";
import { IP_FIELDS } from "./fields.ts";
import { REMOVED, withoutSecrets } from "./secrets.ts";

const ignored = (what: string): Ignored => ({ type: "ignored", what });

/** All that the protocols can say and Footfall does not store. */
export const IGNORED = {
  recordings: ignored("session recordings"),
  heatmaps: ignored("heatmaps"),
  placeholderLinks: ignored("aliases and merges of placeholder ids"),
  userSwitches: ignored("links between two signed-in users"),
  optedOut: ignored("calls marked $ignore"),
  furtherRejects: ignored("bad calls past the first 1,000 of a batch"),
} as const;

const RAW_LENGTH = 4_000;
const RAW_VALUES = 400;
const RAW_DEPTH = 12;
const CUT = "…";

const ID_FIELD =
  /(user|anonymous|anon|distinct|device|previous|identified|pseudo)_?ids?$|before_identity$|^(alias|email|recipient)$/i;
const MOST_IDS = 20;
/** The total length of the ids, which are stored in one cell. */
const IDS_LENGTH = 4_000;

const KEY_FIELDS = ["writeKey", "api_key", "token", "$token", "cookie", "authorization"];
const EXPORTED_IP_FIELDS = ["ip_address", "context_ip", "context_request_ip", "user_ipaddress"];
const CONTEXT_IP_FIELDS = ["ipAddress", "x-forwarded-for", "remote_addr", "remoteAddress"];
const PRIVATE_NAMES = [...IP_FIELDS, ...EXPORTED_IP_FIELDS, ...CONTEXT_IP_FIELDS, ...KEY_FIELDS]
  .map((name) => name.replace(/[$.]/g, "\\$&"))
  .join("|");
/** An object three levels deep, or as much of one as there is. */
const OBJECT = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*}?)*}?)*}?`;
/** Text up to a quote that is escaped as its first is. A client hint has quotes of its own. */
const QUOTED = String.raw`(\\*["']).*?(?=(?<!\\)\2|$)`;
/** Such a field and its value, also in a form, in JSON that is cut short, and in JSON within a JSON string. */
const PRIVATE_FIELD = new RegExp(
  String.raw`((?:(?<![\w$])(?:${PRIVATE_NAMES})|${AGENT_FIELD})\\*["']?\s*[:=]\s*)(?:${QUOTED}|${OBJECT}|\[[^\]]*]?|[^\s,&}"']+)`,
  "gis",
);
/** A browser's user agent where no field names it, as in a line of a log. */
const BROWSER_AGENT = /Mozilla\/\d[^"\\]*/g;

export function rejectOf(reason: string, call: unknown): Reject {
  const records = recordsOfCall(fieldValuesIn(call));
  return { type: "reject", reason, raw: rawText(call), ids: personIdsIn(call), ...(records.length > 0 && { records }) };
}

/** Whatever stands in a field that any vendor has for a person's id. `undefined` if it has no such field. */
export function personIdsIn(call: unknown): string[] | undefined {
  if (!isRecord(call)) return undefined;
  const values = [call, call.properties, call["user-variables"]]
    .filter(isRecord)
    .flatMap((fields) => Object.keys(fields).flatMap((name) => (ID_FIELD.test(name) ? fields[name] : [])));
  const ids = values.flatMap((id) => (typeof id === "string" || typeof id === "number" ? String(id).trim() : []));
  const spellings = ids
    .slice(0, MOST_IDS)
    .flatMap((id) => [id, id.replace(/^\$device:/, ""), ...(id.includes("@") ? [id.toLowerCase()] : [])]);
  if (values.length === 0) return undefined;
  let length = 0;
  return [...new Set(spellings.map((id) => id.slice(0, LIMITS.nameLength).toWellFormed()))].filter((id) => {
    length += JSON.stringify(id).length;
    return length <= IDS_LENGTH;
  });
}

/** A call as the rejects list shows it: JSON of bounded size, however large, deep or circular the call is. */
export function rawText(call: unknown): string {
  let valuesLeft = RAW_VALUES;
  function excerpt(value: unknown, depth: number): unknown {
    valuesLeft--;
    if (typeof value === "string") return value.slice(0, RAW_LENGTH);
    if (typeof value === "bigint") return String(value);
    if (typeof value !== "object" || value === null || value instanceof Date) return value;
    if (depth === RAW_DEPTH) return CUT;
    const entries: [string | number, unknown][] = [];
    for (const name of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      const isLast = valuesLeft <= 0;
      entries.push([name, isLast ? CUT : excerpt((value as Record<string, unknown>)[name], depth + 1)]);
      if (isLast) break;
    }
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }
  return redact(JSON.stringify(excerpt(call, 0)) ?? "undefined");
}

export function withoutAgents(text: string): string {
  return text.replace(BROWSER_AGENT, REMOVED);
}

/** Text cut to a bounded size, without the IP addresses, user agents and keys that SDKs put in it, or the secrets in URLs. */
export function redact(text: string): string {
  const kept = withoutAgents(withoutSecrets(text.slice(0, RAW_LENGTH))).replace(
    PRIVATE_FIELD,
    (_, name, quote) => name + (quote ?? "") + REMOVED,
  );
  // A slice would keep the whole of a long text in memory.
  return Buffer.from(text.length > RAW_LENGTH ? kept.slice(0, RAW_LENGTH) + CUT : kept).toString();
}
