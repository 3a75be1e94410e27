import { compareText } from "../../../model/text.ts";
import { plainText } from "../../../model/values.ts";
import { firstPassing, type Texts } from "./dictionary.ts";

const known = new WeakMap<Texts, KeyTexts>();

/**
 * A property's texts as keys, in code-point order. A list of one element stands for that element, so the elements
 * that the property lacks as texts of their own are put in. Without such lists it costs one search and no memory.
 */
export class KeyTexts implements Texts {
  readonly size: number;
  readonly #texts: Texts;
  /** The elements that were put in, and the entry of each. Both ascend. */
  readonly #added: string[] = [];
  readonly #addedEntries: number[] = [];
  /** For each of those, how many of the property's own texts come before it. */
  readonly #addedAfter: number[] = [];
  /** By the property's own entry of a list of one, the entry of its element. */
  readonly #elementEntries = new Map<number, number>();

  /** The same for as long as the cache keeps the texts. */
  static of(texts: Texts): KeyTexts {
    if (!known.has(texts)) known.set(texts, new KeyTexts(texts));
    return known.get(texts) as KeyTexts;
  }

  private constructor(texts: Texts) {
    this.#texts = texts;
    for (const { own, element } of listsOfOne(texts).sort((a, b) => compareText(a.element, b.element))) {
      const place = firstTextFrom(texts, element);
      const isOwn = place < texts.size && texts.textAt(place) === element;
      if (!isOwn && element !== this.#added.at(-1)) {
        this.#addedEntries.push(place + this.#added.length);
        this.#addedAfter.push(place);
        this.#added.push(element);
      }
      this.#elementEntries.set(own, place + this.#added.length - Number(!isOwn));
    }
    this.size = texts.size + this.#added.length;
  }

  /** The entry of a value, from its entry among the property's own texts. */
  entryOf(own: number, isList: boolean): number {
    if (this.#elementEntries.size === 0) return own;
    const ofElement = isList ? this.#elementEntries.get(own) : undefined;
    return ofElement ?? own + firstPassing(this.#added.length, (i) => this.#addedAfter[i] > own);
  }

  /** NaN if no value has this text. */
  find(text: string): number {
    const entry = firstTextFrom(this, text);
    return entry < this.size && this.textAt(entry) === text ? entry : Number.NaN;
  }

  textAt(entry: number): string {
    const before = firstPassing(this.#added.length, (i) => this.#addedEntries[i] >= entry);
    return this.#addedEntries[before] === entry ? this.#added[before] : this.#texts.textAt(entry - before);
  }
}

/** The texts that spell one. Whether a value with such a text is a list, only its code says. */
function listsOfOne(texts: Texts): { own: number; element: string }[] {
  const lists: { own: number; element: string }[] = [];
  // A backslash is the character after the bracket.
  for (let own = firstTextFrom(texts, "["), end = firstTextFrom(texts, "\\"); own < end; own++) {
    const text = texts.textAt(own);
    if (!text.endsWith("]")) continue;
    try {
      const list = JSON.parse(text);
      if (list.length === 1) lists.push({ own, element: plainText(list[0]) });
    } catch {
      // Text that is merely in brackets.
    }
  }
  return lists;
}

function firstTextFrom(texts: Texts, text: string): number {
  return firstPassing(texts.size, (entry) => compareText(texts.textAt(entry), text) >= 0);
}
