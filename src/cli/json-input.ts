import { messageOf } from "../model/errors.ts";
import { parseJson } from "../sources/calls/json.ts";
import type { Terminal } from "./terminal.ts";
import { cannotRead, readText, type TextInput } from "./text-input.ts";

export async function readJson(terminal: Terminal, input: TextInput): Promise<unknown> {
  const text = await readText(terminal, input);
  try {
    // `parseJson` puts quotes around long ids, which would shift the position in an error.
    JSON.parse(text);
  } catch (cause) {
    throw cannotRead("bad_json", input, syntaxError(messageOf(cause), text), cause);
  }
  return parseJson(text);
}

/** Node gives either a position, or a piece of the text with its line ends. */
function syntaxError(message: string, text: string): string {
  return message
    .replace(/at position (\d+)(?: \(line.*)?$/, (_, at) => `on line ${text.slice(0, Number(at)).split("\n").length}`)
    .replace(/\s+/g, " ");
}
