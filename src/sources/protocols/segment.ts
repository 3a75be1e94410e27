import { readInstant } from "../../model/calendar.ts";
import { FootfallError } from "../../model/errors.ts";
import { aliasLinks, type Event, type Fact, readEventName } from "../../model/facts.ts";
import { ownerOf, type PersonIds, readId, readLinkableId, readPersonIds } from "../../model/ids.ts";
import { quoted } from "../../model/text.ts";
import { flatten, isRecord, type Value } from "../../model/values.ts";

interface CallBase {
  readonly userId?: string | number | null;
  readonly anonymousId?: string | number | null;
  /** ISO 8601, or a `Date`. */
  readonly timestamp?: string | Date;
  /** The event id, by which a repeat is known. */
  readonly messageId?: string;
}

/** Footfall's own wire format: a call of the Segment spec. */
export type Call = CallBase &
  (
    | { readonly type: "track"; readonly event: string; readonly properties?: object }
    | { readonly type: "page" | "screen"; readonly name?: string; readonly properties?: object }
    | { readonly type: "identify"; readonly traits?: object }
    | { readonly type: "alias"; readonly previousId: string | number }
  );

export interface CallOptions {
  /** The time of a call that has none. Without it, such a call is an error. */
  readonly defaultTime?: number;
  /** The zone of a timestamp without an offset. */
  readonly timezone?: string;
}

export const CALL_TYPES: readonly string[] = ["track", "page", "screen", "identify", "alias", "group"];

/** The facts in one Segment call. Throws a `FootfallError` that says what is wrong with a bad one. */
export function factsOfCall(call: unknown, options: CallOptions = {}): Fact[] {
  if (!isRecord(call)) throw new FootfallError("bad_call", "A call must be a JSON object.");
  const ids = readPersonIds(call.userId, call.anonymousId);
  const time = timeOf(call, options);
  const event = (name: string, properties: Map<string, Value | null>): Event => {
    return { type: "event", name, time, ...ids, eventId: readId(call.messageId), properties };
  };
  switch (call.type) {
    case "track":
      return [event(readEventName(call.event), objectField(call, "properties"))];
    case "page":
    case "screen":
      return [
        event(
          call.type,
          new Map([...flatten({ name: call.name, category: call.category }), ...objectField(call, "properties")]),
        ),
      ];
    case "identify":
      return identify(ids, time, objectField(call, "traits"));
    case "alias": {
      const [previousId, userId] = [readLinkableId(call.previousId), readLinkableId(call.userId)];
      return previousId === null || userId === null ? [] : aliasLinks(previousId, userId, time);
    }
    case "group":
      return [{ type: "reject", reason: "Footfall does not store group calls.", raw: JSON.stringify(call) }];
    default: {
      const message = `The call's type is ${JSON.stringify(call.type) ?? "missing"}: expected one of ${CALL_TYPES.join(", ")}.`;
      throw new FootfallError("bad_call", message, { path: "type" });
    }
  }
}

function identify(ids: PersonIds, time: number, properties: Map<string, Value | null>): Fact[] {
  const owner = ownerOf(ids);
  if (owner === null) {
    return properties.size === 0
      ? []
      : [
          {
            type: "reject",
            reason: "These traits have no id to belong to.",
            raw: JSON.stringify(Object.fromEntries(properties)),
          },
        ];
  }
  const facts: Fact[] = properties.size === 0 ? [] : [{ type: "profile", owner, time, properties }];
  if (ids.userId !== null && ids.anonymousId !== null) {
    facts.push({ type: "link", from: { kind: "anonymous", text: ids.anonymousId }, userId: ids.userId, time });
  }
  return facts;
}

function objectField(call: Record<string, unknown>, field: string): Map<string, Value | null> {
  const value = call[field] ?? {};
  if (isRecord(value)) return flatten(value);
  // PHP writes an empty object as [].
  if (Array.isArray(value) && value.length === 0) return new Map();
  throw new FootfallError("bad_call", `The call's ${field} must be an object.`, { path: field });
}

function timeOf(call: Record<string, unknown>, { defaultTime, timezone }: CallOptions): number {
  const given = call.timestamp ?? call.originalTimestamp;
  if (given === undefined || given === null) {
    if (defaultTime !== undefined) return defaultTime;
    throw new FootfallError("bad_time", "The call has no timestamp.", { path: "timestamp" });
  }
  const time = given instanceof Date ? given.getTime() : readInstant(String(given), timezone);
  if (!Number.isNaN(time)) return time;
  throw new FootfallError("bad_time", `The timestamp ${quoted(String(given))} is not an ISO 8601 time.`, {
    path: "timestamp",
  });
}
