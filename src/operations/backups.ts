import * as z from "zod";
import { keepSchema } from "../library/backups/back-up.ts";
import { giveUpSchema } from "../library/backups/check.ts";
import { despiteFailures } from "../library/runtime/each-project.ts";
import { hasAccess } from "../model/access.ts";
import { changed, erased, exported } from "../model/audit.ts";
import { counted } from "../model/text.ts";
import { count, operation } from "./operation.ts";

const path = z.string().min(1);

/** A backup and a check reply with what was done even if some projects failed, and name them in `failed`. */
export const BACKUP_OPERATIONS = {
  backup: operation({
    route: "POST /api/backup",
    summary: "Add a generation to a backup folder on the server's own disk",
    access: "operator",
    input: z.strictObject({ path, keep: keepSchema }),
    run: ({ path, keep }, { folder, signal }) => despiteFailures(folder.backup(path, { keep, signal })),
    audit: (_, { generation }) => ({ ...exported(`Backed up generation ${generation}`), project: null }),
  }),
  backups: operation({
    route: "GET /api/backups",
    summary: "List the backup folders that erasures are copied to",
    access: "operator",
    run: async (_, { folder }) => folder.backups(),
  }),
  dropGeneration: operation({
    route: "POST /api/backups/drop",
    summary: "Delete one generation of a backup",
    access: "operator",
    input: z.strictObject({ path, generation: count }),
    run: ({ path, generation }, { folder }) => folder.dropGeneration(path, generation),
    audit: ({ generation }) => ({ ...erased(`Deleted generation ${generation} of a backup`), project: null }),
  }),
  forgetBackup: operation({
    route: "POST /api/backups/forget",
    summary: "Stop copying erasures to a backup folder that is gone",
    access: "operator",
    input: z.strictObject({ path }),
    run: ({ path }, { folder }) => folder.forgetBackup(path).then(() => folder.backups()),
    audit: () => ({ ...changed("Stopped copying erasures to a backup"), project: null }),
  }),
  check: operation({
    route: "POST /api/check",
    summary: "Hold every stored file to its checksum, and list the upkeep that is failing",
    access: "operator",
    run: (_, context) => despiteFailures(context.folder.check(context)),
    audit: false,
  }),
  upkeep: operation({
    route: "GET /api/upkeep",
    summary: "Show how compaction, backups and the other jobs last went: in this project, or for an owner in all",
    access: "read",
    run: async (_, { folder, ...caller }) =>
      folder.upkeep
        .statuses()
        .filter(({ project }) => project === caller.projectName || hasAccess(caller, "owner"))
        .map(({ failure, ...status }) => {
          const maySeeCause = hasAccess(caller, failure?.isPrivate ? "operator" : "admin");
          return { ...status, failure: failure && { since: failure.since, cause: maySeeCause ? failure.cause : null } };
        }),
  }),
  giveUpDamaged: operation({
    route: "POST /api/check/give-up",
    summary: "Go on without the event files that are damaged or missing",
    access: "operator",
    input: giveUpSchema,
    run: (options, { folder }) => folder.giveUpDamaged(options),
    audit: ({ dryRun }, lost) =>
      !dryRun && { ...erased(`Gave up ${counted(lost.length, "damaged event file")}`), project: null },
  }),
};
