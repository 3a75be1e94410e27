import { isDeepStrictEqual } from "node:util";
import { KINDS, TERMS } from "./input-schemas.ts";
import { type Components, choicesOf, fieldsOf, itemOf, nameOf, resolve, type Schema } from "./json-schema.ts";
import { code, linkTo, listOf, splitDefault } from "./markdown.ts";

/** An object with more fields than this is called by its name in OpenAPI, if it has one. */
const MOST_FIELDS_SHOWN = 12;

export type Row = Record<"Field" | "Type" | "Default" | "Limit" | "Meaning", string>;

/** Puts schemas into words, as the rows of tables, for one page. */
export class FieldTables {
  readonly #components: Components;
  readonly #fieldsPage: string;
  /** The objects inside inputs whose fields the page has listed so far. */
  readonly #listed: { readonly place: string; readonly object: Schema }[] = [];

  /** `fieldsPage` is the path from this page to the one that has the terms and the kinds. */
  constructor(components: Components, fieldsPage: string) {
    this.#components = components;
    this.#fieldsPage = fieldsPage;
  }

  /** The fields that a caller can send, and the fields of those. `place` links to where the table stands. */
  input(object: Schema, place: string, leftOut: readonly string[] = []): Row[] {
    return this.#inputRows(object, place, leftOut, "");
  }

  /** The top-level fields of an answer. Of a union, those of all its members. */
  answer(schema: Schema): Row[] {
    const objects = choicesOf(resolve(schema, this.#components)).map((one) => resolve(one, this.#components));
    const fields = objects.flatMap(fieldsOf);
    return [...new Set(fields.map(([name]) => name))].map((name) => {
      const versions = fields.flatMap(([other, field]) => (other === name ? [field] : []));
      const isAlways = objects.every(({ required }) => required?.includes(name));
      const type = this.typeOf({ anyOf: versions });
      const Type = isAlways ? type : `${type}; optional`;
      return { Field: code(name), Type, Default: "", Limit: "", Meaning: versions[0].description ?? "" };
    });
  }

  typeOf(schema: Schema, isPlural = false): string {
    const all = choicesOf(schema);
    // Objects that differ in a field or two, such as a group and the rest, read better as one.
    const properties = Object.fromEntries(all.flatMap(fieldsOf));
    const choices = all.length > 1 && all.every((one) => one.properties) ? [{ properties }] : all;
    return listOf([...new Set(choices.flatMap((choice) => this.#wordsFor(choice, isPlural)))], "or");
  }

  #wordsFor(schema: Schema, isPlural: boolean): string[] {
    const s = isPlural ? "s" : "";
    const name = nameOf(schema);
    const term = TERMS.find(({ component }) => component === name);
    if (term) return [this.#linkToTerm(term.noun, s)];
    const kind = KINDS.find(({ component }) => component === name)?.kind;
    if (kind) return [linkTo(kind, kind, this.#fieldsPage)];
    if (this.#isSelector(schema)) return [this.#linkToTerm("selector", s)];

    const shape = resolve(schema, this.#components);
    const fields = fieldsOf(shape).map(([field]) => field);
    if (name && (shape.anyOf || fields.length > MOST_FIELDS_SHOWN)) return [code(name)];
    if (shape.enum || "const" in shape) return (shape.enum ?? [shape.const]).map(literal);
    if (shape.type === "array") return [`list${s} of ${this.#itemsOf(shape)}`];
    if (fields.length > 0) return [fields.length > MOST_FIELDS_SHOWN ? `object${s}` : code(`{${fields.join(", ")}}`)];
    if (typeof shape.additionalProperties === "object")
      return [`object${s} of ${this.typeOf(shape.additionalProperties, true)}`];
    if (shape.type === "null") return [code("null")];
    return [(shape.format ?? shape.type ?? "value") + s];
  }

  #itemsOf(list: Schema): string {
    const items = itemOf(list);
    const tuple = (list.prefixItems ?? []) as Schema[];
    if (!items) return `${tuple.length} ${this.typeOf({ anyOf: tuple }, true)}`;
    // Or it would seem to be the list that can be null.
    const hasNull = choicesOf(items).some(({ type }) => type === "null");
    return hasNull ? `(${this.typeOf(items, true)})` : this.typeOf(items, true);
  }

  #linkToTerm(noun: string, ending: string): string {
    return linkTo(noun, noun + ending, this.#fieldsPage);
  }

  #inputRows(object: Schema, place: string, leftOut: readonly string[], prefix: string): Row[] {
    return fieldsOf(object).flatMap(([name, field]) => {
      if (leftOut.includes(name)) return [];
      const { meaning, byDefault } = splitDefault(field.description ?? "");
      const stated = field.default === undefined ? byDefault : literal(field.default);
      const items = itemOf(field);
      const inner = choicesOf(items ?? field).find((choice) => fieldsOf(choice).length > 0);
      // Its fields get rows of their own.
      const plain = choicesOf(items ?? field).map((choice) =>
        choice === inner ? { type: "object" as const } : choice,
      );
      const shown = inner && (this.#isSelector(inner) ? inner : { anyOf: plain });
      const row: Row = {
        Field: code(prefix + name),
        Type: this.typeOf(shown ? (items ? { type: "array", items: shown } : shown) : field),
        Default: object.required?.includes(name) ? "required" : (stated ?? ""),
        Limit: limitsOf(field),
        Meaning: meaning,
      };
      if (!inner) return [row];

      const earlier = this.#earlierListing(inner);
      if (earlier) return [{ ...row, Meaning: `${meaning} ${earlier}`.trim() }];
      this.#listed.push({ place: `${row.Field} in ${place}`, object: inner });
      const shared = this.#isSelector(inner) ? this.#selectorFields().map(([field]) => field) : [];
      return [row, ...this.#inputRows(inner, place, shared, `${prefix}${name}${items ? "[]" : ""}.`)];
    });
  }

  /** A sentence that points to the same fields higher on the page, if they are there. */
  #earlierListing(object: Schema): string | undefined {
    const earlier = this.#listed.find((listed) => hasAll(listed.object, fieldsOf(object)));
    if (!earlier) return undefined;
    const lacking = fieldsOf(earlier.object).flatMap(([name]) => (object.properties?.[name] ? [] : code(name)));
    return `The fields are those of ${earlier.place}${lacking.length > 0 ? `, but without ${listOf(lacking, "and")}` : ""}.`;
  }

  #isSelector(schema: Schema): boolean {
    return hasAll(schema, this.#selectorFields());
  }

  #selectorFields(): [string, Schema][] {
    return choicesOf(this.#components.SelectorInput).flatMap(fieldsOf);
  }
}

function hasAll({ properties }: Schema, fields: readonly [string, Schema][]): boolean {
  return fields.every(([name, field]) => isDeepStrictEqual(properties?.[name], field));
}

function literal(value: unknown): string {
  return code(typeof value === "string" && /^\w+$/.test(value) ? value : JSON.stringify(value));
}

function limitsOf(schema: Schema): string {
  const limits = choicesOf(schema).flatMap((choice) => [
    rangeOf(choice),
    rangeOf({ minimum: choice.minItems, maximum: choice.prefixItems ? undefined : choice.maxItems }, "item"),
    rangeOf({ maximum: choice.maxLength }, "character"),
  ]);
  return limits.filter(Boolean).join("; ");
}

function rangeOf({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema, unit?: string): string {
  const shown = (bound: unknown): string =>
    Number.isInteger(bound) ? Number(bound).toLocaleString("en-US") : `${bound}`;
  const ending = unit ? ` ${unit}${maximum === 1 ? "" : "s"}` : "";
  // That a list cannot be empty goes without saying.
  if (unit && maximum === undefined) return "";
  if (minimum !== undefined && maximum !== undefined)
    return (minimum === maximum ? shown(minimum) : `${shown(minimum)} to ${shown(maximum)}`) + ending;
  const bounds = { "at least": minimum, over: exclusiveMinimum, "up to": maximum, under: exclusiveMaximum };
  const given = Object.entries(bounds).filter(([, bound]) => bound !== undefined);
  return given.map(([words, bound]) => `${words} ${shown(bound)}`).join(", ") + ending;
}
