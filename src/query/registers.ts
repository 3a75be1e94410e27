import * as z from "zod";
import { DEFAULT_REGISTERS, REGISTER_COUNTS } from "../sketch/hyperloglog.ts";
import { dimensionLabel } from "./expr/labels.ts";
import { type StoredProperty, selectorFields, storedPropertySchema } from "./expr/schema.ts";
import { timeframeFields } from "./timeframe.ts";

const MAX_DIMENSIONS = 10;

/** As plain text these are not properties. A property of such a name is `{ property: "week" }`. */
export const BUILT_IN_DIMENSIONS = ["day", "week", "month", "event"] as const;

export type RegisterDimension = (typeof BUILT_IN_DIMENSIONS)[number] | StoredProperty;

export const registerCountSchema = z.literal(REGISTER_COUNTS).default(DEFAULT_REGISTERS).describe("A sketch's size.");

export const registersRequestSchema = z.strictObject({
  out: z.string().min(1).describe("A path that ends in `.csv` or `.parquet`."),
  of: storedPropertySchema.optional().describe("The property whose different values are counted. Left out: people."),
  by: z
    .array(z.union([z.enum(BUILT_IN_DIMENSIONS), storedPropertySchema]))
    .overwrite((list) => [...new Map(list.map((dimension) => [JSON.stringify(dimension), dimension])).values()])
    .max(MAX_DIMENSIONS)
    .default([])
    .describe("What to keep apart."),
  event: selectorFields.event.describe("A stored event's name, or a list for any of them. Left out: every event."),
  from: timeframeFields.from,
  to: timeframeFields.to,
  timezone: timeframeFields.timezone,
  registers: registerCountSchema,
});

export type RegistersRequest = z.input<typeof registersRequestSchema>;
export type RegistersQuery = z.output<typeof registersRequestSchema>;

export function registerColumnName(dimension: RegisterDimension): string {
  return typeof dimension === "string" ? dimension : dimensionLabel(dimension);
}
