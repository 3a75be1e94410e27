import { addDays, offsetMsAt } from "./calendar.ts";
import { numberOf, plainText } from "./values.ts";

/** Letter by letter, with the two forms of sigma as one. */
const lowered = (value) =>
  [...plainText(value)].map((letter) => (letter === "ς" ? "σ" : letter.toLowerCase())).join("");

/** `clock` is what it shows, read as UTC. Only a time with an offset is an `instant`. */
function isoTime(value) {
  const [, date, time = "00:00", offset] = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d:\d\d)?)?$/.exec(value) ?? [];
  if (!date || Number.isNaN(Date.parse(date)) || addDays(date, 0) !== date) return undefined;
  return { clock: Date.parse(`${date}T${time}Z`), instant: offset && Date.parse(`${date}T${time}${offset}`) };
}

/** How long after the bound a value is, or NaN. */
function timeAfter(value, wanted, zone) {
  const [time, bound] = [value, wanted].map(isoTime);
  if (!time) return Number.NaN;
  const instant = bound.instant ?? bound.clock - offsetMsAt(bound.clock - offsetMsAt(bound.clock, zone), zone);
  return time.instant === undefined ? time.clock - (instant + offsetMsAt(instant, zone)) : time.instant - instant;
}

/** The tests' patterns mean the same to RE2 and to JavaScript, but for how they ignore case. */
const patternOf = (text) => (text.startsWith("(?i)") ? new RegExp(text.slice(4), "iu") : new RegExp(text, "u"));

export function matches(value, op, wanted, zone) {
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
    case "notContains":
      return !matches(value, "contains", wanted);
    case "startsWith":
      return items.some((item) => lowered(item).startsWith(lowered(wanted)));
    case "endsWith":
      return items.some((item) => lowered(item).endsWith(lowered(wanted)));
    case "matches":
      return items.some((item) => patternOf(wanted).test(plainText(item)));
    case "before":
      return items.some((item) => timeAfter(item, wanted, zone) < 0);
    case "since":
      return items.some((item) => timeAfter(item, wanted, zone) >= 0);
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
