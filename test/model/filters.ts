import { numberOf, plainText, valueOn } from "./values.ts";

/** Letter by letter, with the two forms of sigma as one. */
const lowered = (value) =>
  [...plainText(value)].map((letter) => (letter === "ς" ? "σ" : letter.toLowerCase())).join("");

function matches(value, op, wanted) {
  const items = value === undefined ? [] : [value].flat();
  const numbers = items.map(numberOf).filter((number) => number !== undefined);
  switch (op) {
    case "set":
      return value !== undefined;
    case "notSet":
      return !matches(value, "set");
    case "eq":
      return items.some((item) => plainText(item) === plainText(wanted));
    case "neq":
      return !matches(value, "eq", wanted);
    case "in":
      return wanted.some((one) => matches(value, "eq", one));
    case "notIn":
      return !matches(value, "in", wanted);
    case "contains":
      return items.some((item) => lowered(item).includes(lowered(wanted)));
    case "gt":
      return numbers.some((number) => number > numberOf(wanted));
    case "gte":
      return numbers.some((number) => number >= numberOf(wanted));
    case "lt":
      return numbers.some((number) => number < numberOf(wanted));
    case "lte":
      return numbers.some((number) => number <= numberOf(wanted));
    default:
      throw new Error(`The model has no filter op "${op}"`);
  }
}

export const longForm = (selector) => (typeof selector === "string" ? { event: selector } : selector);

function admitsName(selector, name) {
  const { event } = longForm(selector);
  return event === undefined || [event].flat().includes(name);
}

export function canShareName(a, b) {
  const { event } = longForm(a);
  return event === undefined || [event].flat().some((name) => admitsName(b, name));
}

export function select(events, selector, question) {
  const filters = [...(longForm(selector).filters ?? []), ...(question.filters ?? [])];
  return events.filter(
    (event) =>
      admitsName(selector, event.name) &&
      filters.every((filter) => matches(valueOn(event, filter), filter.op, filter.value)),
  );
}
