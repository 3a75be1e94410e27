import { createRequire } from "node:module";
import type { RE2JS } from "re2js";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { quoted } from "../../model/text.ts";
import { QUESTION_LIMITS } from "../limits.ts";

/** Tests whether a user's pattern matches anywhere in a text. RE2 never backtracks, so that takes linear time. */
export function compilePattern(pattern: string): (text: string) => boolean {
  const refuse = (problem: string): never => {
    throw new FootfallError("bad_pattern", `Bad pattern ${quoted(pattern)}: ${problem}.`);
  };
  const { patternLength, patternSize } = QUESTION_LIMITS;
  if (pattern.length > patternLength) refuse(`the limit is ${patternLength.toLocaleString("en-US")} characters`);
  // Loaded on use, since few questions have a pattern.
  const library: { RE2JS: typeof RE2JS } = createRequire(import.meta.url)("re2js");
  let compiled: RE2JS;
  try {
    compiled = library.RE2JS.compile(pattern);
  } catch (error) {
    return refuse(`${messageOf(error).replace("error parsing regexp: ", "")}. Patterns have RE2's syntax`);
  }
  if (compiled.programSize() > patternSize) refuse("it repeats too much. Lower the numbers in braces");
  return (text) => compiled.test(text);
}
