import { createReadStream } from "node:fs";
import { InvalidArgumentError, Option } from "commander";
import { FootfallError, messageOf } from "../model/errors.ts";
import type { Terminal } from "./terminal.ts";

export interface EncodingFlag {
  readonly encoding?: string;
}

export interface TextInput extends EncodingFlag {
  /** `-` is stdin. */
  readonly file: string;
  /** What it should hold, for the error. */
  readonly what: string;
}

export function encodingOption(): Option {
  const help = "the text encoding, such as windows-1252 or utf-16le (default: utf-8)";
  return new Option("--encoding <name>", help).argParser((name) => {
    try {
      return new TextDecoder(name).encoding;
    } catch {
      throw new InvalidArgumentError("Expected an encoding such as utf-8, windows-1252 or utf-16le.");
    }
  });
}

/** As in an import, bytes that the encoding does not have are refused: replacing them would change a name unseen. */
export async function readText(terminal: Terminal, input: TextInput): Promise<string> {
  const decoder = new TextDecoder(input.encoding, { fatal: true });
  let text = "";
  try {
    for await (const bytes of input.file === "-" ? terminal.stdin : createReadStream(input.file))
      text += decoder.decode(bytes, { stream: true });
    return text + decoder.decode();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw cannotRead("usage", input, messageOf(cause), cause);
    const advice = "Name its encoding, as in --encoding windows-1252, or --encoding utf-16le for PowerShell's >.";
    throw cannotRead("bad_encoding", input, `it is not valid ${decoder.encoding} text. ${advice}`, cause);
  }
}

export function cannotRead(
  code: FootfallError["code"],
  { file, what }: TextInput,
  reason: string,
  cause: unknown,
): FootfallError {
  return new FootfallError(code, `Cannot read ${what} from ${file === "-" ? "stdin" : file}: ${reason}`, { cause });
}
