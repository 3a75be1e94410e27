// Breakdowns. A key is a list of text or null; the key `null` itself names the `other` group.
import { unique } from "./arithmetic.ts";
import { keyTextsOn } from "./dimensions.ts";
import { compareText } from "./values.ts";

/** Several only where a dimension takes `each` element. */
export function keysOf(event, dimensions = []) {
  return dimensions.reduce(
    (keys, dimension) => keys.flatMap((key) => keyTextsOn(event, dimension).map((text) => [...key, text])),
    [[]],
  );
}

export const keyOf = (event, dimensions) => keysOf(event, dimensions)[0];

export function compareKeys(a, b) {
  const index = a.findIndex((part, at) => part !== b[at]);
  if (index < 0) return 0;
  if (a[index] === null) return 1;
  if (b[index] === null) return -1;
  return compareText(a[index], b[index]);
}

export const sameKey = (a, b) => compareKeys(a, b) === 0;

export const firstKey = (keys) => keys.toSorted(compareKeys)[0];

export const everything = () => true;

/**
 * The groups, each with a test `has(item)` for whatever carries a `key`. Only keys of `ranked` items can be shown;
 * `unranked` items may still fill `other`. `sizeOf(has)` may be null, which ranks last.
 */
export function groupsOf({ ranked, unranked = [], sizeOf, limit = 20 }) {
  const shown = unique(ranked.map((item) => JSON.stringify(item.key)))
    .map((text) => JSON.parse(text))
    .map((key) => ({ key, has: (item) => sameKey(item.key, key) }))
    .map((group) => ({ ...group, size: sizeOf(group.has) ?? -Number.MAX_VALUE }))
    .sort((a, b) => b.size - a.size || compareKeys(a.key, b.key))
    .slice(0, limit);
  const other = { key: null, has: (item) => !shown.some((group) => group.has(item)) };
  return [...ranked, ...unranked].some(other.has) ? [...shown, other] : shown;
}

export function groupTest(groups, key) {
  if (key === undefined) return everything;
  // A key names its group whether or not that is large enough to be shown.
  if (key !== null) return (item) => sameKey(item.key, key);
  return groups.find((group) => group.key === null)?.has ?? (() => false);
}
