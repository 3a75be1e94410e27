import * as z from "zod";
import { LIMITS } from "../../model/limits.ts";
import { counted } from "../../model/text.ts";
import { dimensionSchema, filterSchema, filtersSchema, scalarSchema, selectorSchema } from "../expr/schema.ts";

/** `docs/analyse/definitions.md` lists these. */
export const DEFINITION_LIMITS = {
  /** Of each of events, properties, segments and units. */
  names: 2_000,
  aliases: 100,
  /** Each is one more column to read. */
  propertyAliases: 10,
  cases: 100,
  descriptionLength: 2_000,
  nounLength: 40,
  bytes: 4 << 20,
} as const;

const nameSchema = z.string().min(1).max(LIMITS.nameLength);
const description = z
  .string()
  .max(DEFINITION_LIMITS.descriptionLength)
  .optional()
  .describe("What it means, for pickers.");
const hidden = z.boolean().optional().describe("Keeps it out of pickers. No answer changes.");

export const eventDefinitionSchema = z
  .strictObject({
    description,
    hidden,
    aliases: z
      .array(nameSchema)
      .max(DEFINITION_LIMITS.aliases)
      .optional()
      .describe("Stored names that count as this one."),
    passive: z.boolean().optional().describe("Whether `$active` leaves it out. Default: by the list of passive names."),
    selector: selectorSchema.optional().describe("Makes it a named event: short for this selector."),
  })
  .refine(({ selector, aliases = [], passive }) => !selector || (aliases.length === 0 && passive === undefined), {
    path: ["selector"],
    error: "a named event is not stored, so it has no aliases and cannot be passive.",
  });

export const PROPERTY_TYPES = ["text", "number", "boolean", "time"] as const;

const valueSchema = scalarSchema.refine((value) => value !== "", "it is empty.");

export const casesSchema = z
  .array(
    z.strictObject({
      if: filterSchema.describe("When this case holds."),
      then: valueSchema.describe("The value in that case."),
    }),
  )
  .min(1)
  .max(DEFINITION_LIMITS.cases);

export const propertyDefinitionSchema = z
  .strictObject({
    description,
    hidden,
    aliases: z
      .array(nameSchema)
      .max(DEFINITION_LIMITS.propertyAliases)
      .optional()
      .describe("Stored names to read, in order, where this one is unset."),
    type: z.enum(PROPERTY_TYPES).optional().describe("The type of its column in SQL. Other values are NULL there."),
    personal: z
      .boolean()
      .optional()
      .describe("Whether viewers are kept from asking about it. Default: by its name, such as `email`."),
    cases: casesSchema
      .optional()
      .describe("Makes it a computed property of events, which takes the first case that passes."),
    else: valueSchema.optional().describe("The value where no case passes. Left out: unset."),
  })
  .refine((property) => property.cases || property.else === undefined, { path: ["else"], error: "it needs cases." });

export const segmentSchema = z.strictObject({
  description,
  unit: dimensionSchema.optional().describe("Makes it a segment of this property's values, such as companies."),
  filters: filtersSchema.describe("Filters about people, or about the unit, which must all pass."),
});

const nounSchema = z.string().trim().min(1).max(DEFINITION_LIMITS.nounLength);

export const unitDefinitionSchema = z.strictObject({
  scope: z.enum(["event", "person"]).default("event").describe("Whether events have the property, or people."),
  singular: nounSchema.optional().describe("What to call one, such as `company`. Default: the property's name."),
  plural: nounSchema.optional().describe("What to call several. Default: the singular's usual plural."),
  title: nameSchema.optional().describe("The property of a record that names it on screen. Default: `name`."),
});

/** A record drops this key without a word. */
function refuseProto(entries: unknown, context: z.RefinementCtx): unknown {
  if (Object.hasOwn(Object(entries), "__proto__")) context.addIssue("nothing can be named __proto__.");
  return entries;
}

export function byName<Schema extends z.ZodType>(
  schema: Schema,
): z.ZodType<Record<string, z.output<Schema>>, Record<string, z.input<Schema>>> {
  const { names } = DEFINITION_LIMITS;
  return z
    .preprocess(refuseProto, z.record(nameSchema, schema))
    .refine((entries) => Object.keys(entries).length <= names, `the limit is ${counted(names, "name")}.`) as never;
}

export const definitionsSchema = z.strictObject({
  events: byName(eventDefinitionSchema).default({}).describe("By name."),
  properties: byName(propertyDefinitionSchema).default({}).describe("By name, for events and people alike."),
  segments: byName(segmentSchema).default({}).describe("By name."),
  units: byName(unitDefinitionSchema)
    .default({})
    .describe("What the project usually counts besides people, by property."),
  leaveOut: filtersSchema.describe("Events that pass any of these are not there, unless a question says `everyone`."),
});

/** As they were written, which is also how they are stored and exported. */
export type DefinitionsInput = z.input<typeof definitionsSchema>;
export type Definitions = z.output<typeof definitionsSchema>;
export type EventDefinition = z.output<typeof eventDefinitionSchema>;
export type PropertyDefinition = z.output<typeof propertyDefinitionSchema>;
export type UnitDefinition = z.output<typeof unitDefinitionSchema>;
export type Segment = z.output<typeof segmentSchema>;

export const DEFINITION_KINDS = {
  event: "events",
  property: "properties",
  segment: "segments",
  unit: "units",
} as const;
export type DefinitionKind = keyof typeof DEFINITION_KINDS;
