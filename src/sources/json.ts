import { parse } from "lossless-json";
import { FootfallError } from "../model/errors.ts";
import { LIMITS } from "../model/limits.ts";
import { counted } from "../model/text.ts";
import { readCell } from "../model/values.ts";

const LONG_INTEGER = /[:,[]\s*-?\d{16,}\s*[,}\]]/;

/** `JSON.parse`, except that a whole number too long for a double, such as an id, stays text. */
export function parseJson(text: string): unknown {
  if (!LONG_INTEGER.test(text)) return JSON.parse(text);
  return parse(text, null, {
    parseNumber: (digits) => (/^-?\d+$/.test(digits) ? readCell(digits) : Number(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT] = Buffer.from('"\\,[{');

/** About how many values the JSON holds. Refuses so many that parsing them would stall the process. */
export function countValues(json: Uint8Array): number {
  let values = 1;
  for (let i = 0; i < json.length; i++) {
    const byte = json[i];
    if (byte === QUOTE) {
      for (i++; i < json.length && json[i] !== QUOTE; i++) if (json[i] === BACKSLASH) i++;
    } else if ((byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) && ++values > LIMITS.valuesPerBody) {
      throw new FootfallError("too_large", `The body holds over ${counted(LIMITS.valuesPerBody, "JSON value")}.`);
    }
  }
  return values;
}

/** Parses what a stranger sent. The error quotes none of it, as it may hold a key or an address. */
export function parseBody(json: Buffer): unknown {
  try {
    return parseJson(json.toString().trimStart());
  } catch {
    throw new FootfallError("bad_json", "The body is not valid JSON.");
  }
}
