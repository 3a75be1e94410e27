import { FootfallError } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import { counted } from "../../model/text.ts";
import { isRecord } from "../../model/values.ts";

/** Where the vendors' envelopes keep their calls. */
const LIST_FIELDS = ["batch", "events"];
/** Only a call has one of these, and it may have a field of its own named like a list. */
const CALL_FIELDS = ["event", "event_type"];

/** The calls in a body, which is one call, a list of them, or an envelope around a list. */
export function callsIn(body: unknown): readonly unknown[] {
  const calls = Array.isArray(body) ? body : unwrap(body);
  if (calls.length > LIMITS.callsPerBody)
    throw new FootfallError("too_large", `The body holds over ${counted(LIMITS.callsPerBody, "call")}.`);
  return calls;
}

function unwrap(body: unknown): readonly unknown[] {
  if (!isRecord(body)) throw new FootfallError("bad_body", "The body must be a JSON object or a list.");
  const field = LIST_FIELDS.find((name) => name in body);
  if (field === undefined || CALL_FIELDS.some((name) => name in body)) return [body];
  const calls = body[field];
  if (Array.isArray(calls)) return calls;
  throw new FootfallError("bad_body", `The body's ${field} must be a list.`, { path: field });
}
