import * as z from "zod";
import { changed } from "../model/audit.ts";
import { quoted } from "../model/text.ts";
import { rollupSchema } from "../query/rollup.ts";
import { operation, project } from "./operation.ts";

export const ROLLUP_OPERATIONS = {
  rollups: operation({
    route: "GET /api/rollups",
    summary: "List the rollups",
    access: "read",
    run: (_, context) => project(context).rollups.list(),
  }),
  addRollup: operation({
    route: "POST /api/rollups/add",
    summary: "Declare or replace a rollup, and fill it in from history",
    access: "admin",
    input: rollupSchema,
    run: (input, context) => project(context).rollups.add(input, context),
    audit: ({ name }) => changed(`Declared the rollup ${quoted(name)}`),
  }),
  removeRollup: operation({
    route: "POST /api/rollups/remove",
    summary: "Remove a rollup. The events stay",
    access: "admin",
    input: z.strictObject({ name: z.string() }),
    run: ({ name }, context) => project(context).rollups.remove(name),
    audit: ({ name }) => changed(`Removed the rollup ${quoted(name)}`),
  }),
};
