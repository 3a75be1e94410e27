import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { FootfallError, messageOf } from "../model/errors.ts";
import { parseJson } from "../sources/calls/json.ts";
import type { Terminal } from "./terminal.ts";

/** `file` is `-` for stdin. `what` is for the error. */
export async function readJson(terminal: Terminal, file: string, what: string): Promise<unknown> {
  const [name, input] = file === "-" ? ["stdin", terminal.stdin] : [file, createReadStream(file)];
  try {
    return parseJson(await text(input));
  } catch (cause) {
    throw new FootfallError("bad_json", `Cannot read ${what} from ${name}: ${messageOf(cause)}`, { cause });
  }
}
