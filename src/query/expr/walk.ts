import * as z from "zod";
import { isRecord } from "../../model/values.ts";
import {
  type Filter,
  filterSchema,
  type PropertyDimension,
  propertyFields,
  type SelectorQuery,
  selectorFields,
} from "./schema.ts";

// A question is a tree: its selectors hold filters, and its filters hold dimensions and more selectors. The question's
// schema says where each stands, so a new kind or field is walked with no code of its own.

export interface Nodes {
  readonly dimension: PropertyDimension;
  readonly filter: Filter;
  readonly selector: SelectorQuery;
}

/** What to put in the place of each node. A node may have other fields, such as a measure or an `op`: keep them. */
export type Changes = { readonly [Name in keyof Nodes]?: (node: Nodes[Name]) => Nodes[Name] };

/** A copy of a value that has passed the schema, with its nodes changed, the innermost first. It does not enter an `among`. */
export function rewriteNodes<T>(schema: z.ZodType<T>, value: T, changes: Changes): T {
  const { dimension = same, filter = same, selector = same } = changes;

  function visit(schema: z.core.$ZodType, value: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    if ("innerType" in schema._zod.def) return visit(schema._zod.def.innerType as z.ZodType, value);
    if (schema instanceof z.ZodLazy) {
      // Describing a schema copies it, but not the function that gives its inner one.
      if (schema.def.getter !== (filterSchema as z.ZodLazy).def.getter) return visit(schema.unwrap(), value);
      return filter(("among" in value || "ids" in value ? value : visit(schema.unwrap(), value)) as Filter);
    }
    if (schema instanceof z.ZodPipe) return visit(schema.out, value);
    if (schema instanceof z.ZodUnion) return visit(optionFor(schema, value), value);
    if (schema instanceof z.ZodArray) return (value as unknown[]).map((item) => visit(schema.element, item));
    if (schema instanceof z.ZodRecord) return mapFields(value, (field) => visit(schema.valueType, field));
    if (!(schema instanceof z.ZodObject)) throw new Error(`A schema of type ${schema._zod.def.type} cannot be walked.`);
    const { shape } = schema;
    const copy = mapFields(value, (field, name) => visit(shape[name], field));
    if (shape.property === propertyFields.property) return dimension(copy as PropertyDimension);
    return shape.event === selectorFields.event ? selector(copy as SelectorQuery) : copy;
  }

  return visit(schema, value) as T;
}

function same<Node>(node: Node): Node {
  return node;
}

function mapFields(value: object, change: (field: unknown, name: string) => unknown): object {
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, change(field, name)]));
}

/** An object's option is the first that has all its fields and, for a question, its kind. */
function optionFor({ options }: z.ZodUnion, value: object): z.core.$ZodType {
  const fits = (option: z.core.$ZodType): boolean =>
    isRecord(value)
      ? option instanceof z.ZodObject &&
        option.shape.kind?.value === value.kind &&
        Object.keys(value).every((name) => name in option.shape)
      : option instanceof z.ZodArray;
  const option = options.find(fits);
  if (!option) throw new Error(`No option of the union fits ${JSON.stringify(value)}.`);
  return option;
}
