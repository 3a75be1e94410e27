import { parse } from "lossless-json";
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
