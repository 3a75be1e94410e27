// What a property's value is, and how it reads as text and as a number. An unset value is `undefined`.

const NUMERIC_TEXT = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

const isBlank = (raw) => raw === null || raw === undefined || raw === "";

/** Dotted names to values. A name written as null is kept, as `undefined`, because that unsets a person's property. */
export function flatten(object, prefix = "") {
  const values = new Map();
  for (const [name, raw] of Object.entries(object ?? {})) {
    if (isBlank(raw)) values.set(prefix + name, undefined);
    else if (Array.isArray(raw))
      values.set(
        prefix + name,
        raw.filter((item) => !isBlank(item)),
      );
    else if (typeof raw !== "object") values.set(prefix + name, raw);
    else for (const [inner, value] of flatten(raw, `${prefix}${name}.`)) values.set(inner, value);
  }
  return values;
}

export function plainText(value) {
  if (value === undefined) return null;
  return Array.isArray(value) ? JSON.stringify(value) : String(value);
}

/** As a key, a list of one element is that element. */
export const keyText = (value) => plainText(Array.isArray(value) && value.length === 1 ? value[0] : value);

export function numberOf(value) {
  if (typeof value === "number") return value;
  return typeof value === "string" && NUMERIC_TEXT.test(value) ? Number(value) : undefined;
}

/** Code-point order, which is the order of UTF-8 bytes and not that of JavaScript's `<`. */
export function compareText(a, b) {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}
