import { FootfallError } from "../../../model/errors.ts";
import type { GroupKey } from "../../../query/expr/plan.ts";
import { entryOf, isListCode } from "../blocks/rows.ts";
import type { SortedTexts } from "./dictionary.ts";
import { KeyTexts } from "./key-texts.ts";

/** The index cannot count the question, and SQL has to. */
export const NEEDS_SQL = "needs_sql";

/**
 * Writes a combination of values as one whole number, with a digit for each property: its entry, or one past the
 * last for unset. So numbers order as keys do, and kernels never see text.
 */
export class KeySpace {
  /** How many keys there can be. */
  readonly size: number;
  readonly #properties: readonly SortedTexts[];
  readonly #digits: readonly KeyTexts[];

  constructor(properties: readonly SortedTexts[]) {
    this.#properties = properties;
    this.#digits = properties.map(KeyTexts.of);
    this.size = this.#digits.reduce((product, { size }) => product * (size + 1), 1);
    if (this.size > Number.MAX_SAFE_INTEGER)
      throw new FootfallError(NEEDS_SQL, "These properties have too many values to combine.");
  }

  /** What each code of the property at this position adds to a key. With `needsAll`, unset adds NaN. */
  termsOf(position: number, needsAll: boolean): Float64Array {
    const { ranks } = this.#properties[position];
    const digit = this.#digits[position];
    const weight = this.#digits.slice(position + 1).reduce((product, later) => product * (later.size + 1), 1);
    const terms = new Float64Array(2 * (ranks.length + 1));
    terms[0] = needsAll ? Number.NaN : weight * digit.size;
    for (let code = 2; code < terms.length; code++)
      terms[code] = weight * digit.entryOf(ranks[entryOf(code)], isListCode(code));
    return terms;
  }

  textsOf(key: number): GroupKey {
    let rest = key;
    return this.#digits
      .toReversed()
      .map((texts) => {
        const entry = rest % (texts.size + 1);
        rest = (rest - entry) / (texts.size + 1);
        return entry === texts.size ? null : texts.textAt(entry);
      })
      .reverse();
  }

  /** NaN if one of the texts never occurs. */
  keyOf(texts: GroupKey): number {
    return this.keysStarting(texts)[0];
  }

  /** From `low` up to `high`; both NaN if one of the texts never occurs. */
  keysStarting(texts: GroupKey): [low: number, high: number] {
    let [low, span] = [0, 1];
    for (const [i, digit] of this.#digits.entries()) {
      const text = texts[i];
      low = low * (digit.size + 1) + (text === undefined ? 0 : text === null ? digit.size : digit.find(text));
      if (text === undefined) span *= digit.size + 1;
    }
    return [low, low + span];
  }
}
