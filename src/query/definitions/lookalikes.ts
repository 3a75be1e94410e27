import { distance } from "fastest-levenshtein";
import { foldCase } from "../../model/text.ts";

/** Shorter names that differ in one letter are mostly different words, such as `like` and `link`. */
const LEAST_TYPO_LENGTH = 8;
/** Only so many names are compared pair by pair. */
const MOST_COMPARED = 1_000;

/** The groups of names that may be one thing. `names` come most used first, and so do the groups and their members. */
export function lookalikes(names: readonly string[]): string[][] {
  const groups = new Map<string, string[]>();
  for (const [place, name] of names.entries()) {
    const own = looseSpelling(name);
    const twin =
      groups.has(own) || place > MOST_COMPARED ? own : [...groups.keys()].find((other) => isTypo(own, other));
    groups.set(twin ?? own, [...(groups.get(twin ?? own) ?? []), name]);
  }
  return [...groups.values()].filter((group) => group.length > 1);
}

/** `Sign Up`, `sign_up` and `signUps` are all `signup`. */
function looseSpelling(name: string): string {
  const letters = foldCase(name).replace(/[^\p{L}\p{N}]/gu, "");
  return letters.replace(/(?<=.{3}[^s])s$/, "") || name;
}

/** Names with different numbers, such as `step_1` and `step_2`, are different on purpose. So are `plan_a` and `plan_b`. */
function isTypo(a: string, b: string): boolean {
  if (Math.min(a.length, b.length) < LEAST_TYPO_LENGTH || Math.abs(a.length - b.length) > 1) return false;
  return a.at(-1) === b.at(-1) && distance(a, b) === 1 && a.replace(/\D/g, "") === b.replace(/\D/g, "");
}
