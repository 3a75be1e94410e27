import * as z from "zod";
import { questionSchema } from "../../src/query/ask.ts";
import { dimensionSchema, filterSchema, selectorSchema } from "../../src/query/expr/schema.ts";
import { keySchema } from "../../src/query/groups.ts";
import { metricSchema } from "../../src/query/kinds/experiment/schema.ts";
import { durationSchema, instantSchema } from "../../src/query/timeframe.ts";
import { type Components, refTo, type Schema } from "./json-schema.ts";
import { capitalised } from "./markdown.ts";

/** A value that many fields take. It is described once, and they link to it. */
export interface Term {
  /** Its name in OpenAPI. */
  readonly component: string;
  readonly noun: string;
  readonly schema: z.ZodType;
  readonly meaning: string;
}

export const TERMS: readonly Term[] = [
  {
    component: "SelectorInput",
    noun: "selector",
    schema: selectorSchema,
    meaning: 'Chooses events. An event\'s name alone, such as `"signup"`, is short for `{"event": "signup"}`.',
  },
  {
    component: "FilterInput",
    noun: "filter",
    schema: filterSchema,
    meaning:
      'Passes some events, as `{"property": "country", "op": "eq", "value": "DE"}` does. It has one of these forms.',
  },
  {
    component: "DimensionInput",
    noun: "dimension",
    schema: dimensionSchema,
    meaning:
      'A value that an event has or lacks. A name alone, such as `"country"`, is short for `{"property": "country"}`.',
  },
  {
    component: "ExperimentMetricInput",
    noun: "experiment metric",
    schema: metricSchema,
    meaning: "A selector, and what to measure for each person. An event's name alone measures conversion to it.",
  },
  {
    component: "GroupKeyInput",
    noun: "group key",
    schema: keySchema,
    meaning: 'A list with one value for each property, such as `["DE", "mobile"]`. `null` stands for unset.',
  },
  {
    component: "Duration",
    noun: "duration",
    schema: durationSchema,
    meaning: 'Elapsed time, as a number and a unit: `"500ms"`, `"30s"`, `"15m"`, `"2h"`, `"7d"` or `"2w"`.',
  },
  {
    component: "Instant",
    noun: "instant",
    schema: instantSchema,
    meaning: 'A time in ISO 8601, such as `"2026-03-01T12:00:00Z"`.',
  },
];

export const KINDS = questionSchema.options.map((schema) => {
  const kind: string = schema.shape.kind.value;
  return { kind, component: `${capitalised(kind)}Question`, schema };
});

const SHARED = [...TERMS, ...KINDS];

export function inputComponents(): Components {
  return {
    Question: { oneOf: KINDS.map(({ component }) => refTo(component)) },
    ...Object.fromEntries(KINDS.map(({ component, schema }) => [component, inputSchemaOf(schema)])),
    ...Object.fromEntries(
      TERMS.map(({ component, schema, meaning }) => [component, { description: meaning, ...inputSchemaOf(schema) }]),
    ),
  };
}

/** What a caller may send, with a reference in the place of each term and each kind of question inside it. */
export function inputSchemaOf(schema: z.ZodType): Schema {
  const { $schema: _, $defs = {}, title, ...json } = z.toJSONSchema(schema, { io: "input", override: adjust });
  const isShared = (name: unknown): name is string => SHARED.some(({ component }) => component === name);
  // Zod puts whatever refers to itself among `$defs`. Every such circle goes through a term.
  const written = (part: Schema): Schema =>
    JSON.parse(JSON.stringify(part), (_key, value) => {
      const { $ref, ...own } = value ?? {};
      const target: Schema | undefined = $ref === "#" ? { title } : $defs[$ref?.replace("#/$defs/", "")];
      const name = [own.title, target?.title].find(isShared);
      if (name) return { ...refTo(name), default: own.default, description: own.description ?? target?.description };
      return target ? { ...written(target), ...own } : value;
    });
  return written(json);
}

function adjust({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: Schema }): void {
  // Describing a schema copies it, but not its definition.
  const shared = SHARED.find(({ schema }) => schema.def === zodSchema._zod.def);
  if (shared) jsonSchema.title = shared.component;
  // Zod leaves out the default of whatever holds a transform, such as a list of dimensions.
  if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
  // These say nothing that `integer` and `date` do not.
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.format === "date") delete jsonSchema.pattern;
}
