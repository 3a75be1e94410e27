import { basename } from "node:path";
import * as z from "zod";
import { undoOptionsSchema } from "../library/deletions.ts";
import { type AuditEvent, changed, erased } from "../model/audit.ts";
import { counted } from "../model/text.ts";
import { importInputSchema, importOptionsSchema } from "../sources/files/job/options.ts";
import type { ImportReport } from "../sources/files/job/report.ts";
import type { ImportRecord } from "../store/imports/import-log.ts";
import { auditListing, type Context, count, operation, project } from "./operation.ts";

export const IMPORT_OPERATIONS = {
  imports: operation({
    route: "GET /api/imports",
    summary: "List the imports",
    access: "read",
    run: async (_, context) => (await project(context).imports()).map((record) => shownImport(record, context)),
  }),
  importFiles: operation({
    route: "POST /api/imports/files",
    summary: "Import files from the server's own disk",
    access: "operator",
    input: z.strictObject({
      inputs: z.array(importInputSchema),
      options: importOptionsSchema,
    }),
    run: async ({ inputs, options }, context) => {
      if (!options.dryRun) await context.folder.addProject(context.projectName);
      return project(context).import(inputs, options, context);
    },
    audit: (_, report) => auditImport(report),
  }),
  undoImport: operation({
    route: "POST /api/imports/undo",
    summary: "Take an import back, and bring back what it replaced",
    access: "admin",
    input: undoOptionsSchema.extend({ id: count }),
    run: async ({ id, ...options }, context) => shownImport(await project(context).undoImport(id, options), context),
    audit: ({ id }, { dryRun, events }) => !dryRun && erased(`Undid import ${id}, of ${counted(events, "event")}`),
  }),
  rejects: operation({
    route: "GET /api/rejects",
    summary: "List the rows and calls that could not be read",
    access: "read",
    input: z.strictObject({ limit: count.max(1_000_000).optional(), importId: count.optional() }),
    run: async (input, context) => {
      const { total, rejects } = await project(context).rejects(input);
      return {
        total,
        rejects: rejects.map((reject) => ({ ...reject, file: reject.file && shownPath(reject.file, context) })),
      };
    },
    audit: (_, { rejects }) => auditListing({}, rejects, "reject"),
  }),
};

function shownImport<Shown extends ImportRecord>(record: Shown, context: Context): Shown {
  return { ...record, files: record.files.map((file) => shownPath(file, context)) };
}

/** Only the operator may see the server's paths. */
function shownPath(path: string, { access }: Context): string {
  return access === "operator" ? path : basename(path);
}

export function auditImport({ id, dryRun, files, events, replaced }: ImportReport): AuditEvent | false {
  const what = `Stored ${counted(files.length, "file")} with ${counted(events, "event")}, as ${replaced ? "backfill" : "import"} ${id}`;
  return !dryRun && id !== null && changed(what);
}
