import * as z from "zod";
import { nothing, operation } from "./operation.ts";

export const SAFEKEEPING_OPERATIONS = {
  backup: operation({
    route: "POST /api/backup",
    summary: "Back up every project to a folder on the server's own disk",
    access: "operator",
    input: z.strictObject({ path: z.string().min(1) }),
    run: ({ path }, context) => context.folder.backup(path, context),
  }),
  check: operation({
    route: "POST /api/check",
    summary: "Hold every stored file to its checksum",
    access: "operator",
    input: nothing,
    run: (_, context) => context.folder.check(context),
  }),
  upkeep: operation({
    route: "GET /api/upkeep",
    summary: "Show how compaction, backups and the other jobs last went: in this project, or for an owner in all",
    access: "read",
    input: nothing,
    run: async (_, { folder, projectName, access }) =>
      folder.upkeep
        .statuses()
        .filter(({ project }) => project === projectName || access === "owner" || access === "operator")
        .map(({ failure, ...status }) => {
          const maySeeCause = access === "operator" || (access !== "read" && !failure?.isPrivate);
          return { ...status, failure: failure && { since: failure.since, cause: maySeeCause ? failure.cause : null } };
        }),
  }),
  giveUpDamaged: operation({
    route: "POST /api/check/give-up",
    summary: "Go on without the segments that are damaged or missing",
    access: "operator",
    input: nothing,
    run: (_, { folder }) => folder.giveUpDamaged(),
  }),
};
