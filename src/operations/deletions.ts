import * as z from "zod";
import { deleteRequestSchema, emptyTrashSchema } from "../library/deletions.ts";
import { changed, erased } from "../model/audit.ts";
import { counted } from "../model/text.ts";
import { count, operation, project } from "./operation.ts";

export const DELETION_OPERATIONS = {
  deleteEvents: operation({
    route: "POST /api/events/delete",
    summary: "Show which events a deletion would take, or with confirm, move them to the trash",
    access: "admin",
    input: deleteRequestSchema,
    run: (input, context) => project(context).deletions.delete(input, context),
    audit: (_, { dryRun, id, events }) =>
      !dryRun && id !== null && erased(`Moved ${counted(events, "event")} to the trash, as deletion ${id}`),
  }),
  deletions: operation({
    route: "GET /api/deletions",
    summary: "List the deletions, and what backfills have put in the trash",
    access: "admin",
    run: (_, context) => project(context).deletions.list(),
  }),
  undoDeletion: operation({
    route: "POST /api/deletions/undo",
    summary: "Bring back the events that a deletion took",
    access: "admin",
    input: z.strictObject({ id: count, dryRun: z.boolean().optional() }),
    run: ({ id, dryRun }, context) => project(context).deletions.undo(id, { dryRun }),
    audit: ({ id, dryRun }) => !dryRun && changed(`Undid deletion ${id}`),
  }),
  emptyTrash: operation({
    route: "POST /api/deletions/empty",
    summary: "Show what is in the trash, or with confirm, remove it for good",
    access: "admin",
    input: emptyTrashSchema,
    run: (input, context) => project(context).deletions.emptyTrash(input),
    audit: (_, { dryRun, deletions }) =>
      !dryRun &&
      deletions.length > 0 &&
      erased(`Emptied the trash of deletion ${deletions.map(({ id }) => id).join(", ")}`),
  }),
};
