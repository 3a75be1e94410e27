import { parse as parseForm } from "node:querystring";
import { FootfallError } from "../../model/errors.ts";
import type { Fields } from "../../sources/protocols/fields.ts";

export interface Payload {
  readonly json: Buffer;
  /** The query's parameters, and those of a form. */
  readonly parameters: Fields;
}

const JSON_START = /^\s*[[{]/;
const FORM_FIELD = /(^|&)data=/;

/**
 * Finds the JSON in a request: the body or a `data` parameter, plain or in base64. It goes by the content, because
 * beacons call everything text, and RudderStack calls its JSON a form.
 */
export function payloadOf(body: Buffer, query: Fields, contentType = ""): Payload {
  if (contentType.includes("ndjson"))
    return { json: Buffer.from(`[${body.toString().trim().replace(/\n\s*/g, ",")}]`), parameters: query };
  if (JSON_START.test(body.toString("utf8", 0, 256))) return { json: body, parameters: query };
  const text = body.toString();
  const isForm = FORM_FIELD.test(text);
  const parameters = isForm ? { ...query, ...parseForm(text) } : query;
  const data = isForm || text === "" ? parameters.data : text;
  if (typeof data !== "string") throw new FootfallError("bad_body", "The request has no body, or no single data.");
  // Mixpanel's Node SDK does not escape the + of base64, which a form then reads as a space.
  const json = JSON_START.test(data) ? Buffer.from(data) : Buffer.from(data.replaceAll(" ", "+"), "base64");
  return { json, parameters };
}
