import type { DefinitionsChanged } from "../library/definitions.ts";
import { changeOptionsSchema, definitionNameSchema, updateSchema } from "../library/definitions.ts";
import { type AuditEvent, changed } from "../model/audit.ts";
import { quoted } from "../model/text.ts";
import { definitionsSchema } from "../query/definitions/schema.ts";
import { openDefinitions, shownTo } from "./for-viewers.ts";
import { operation, project } from "./operation.ts";

export const DEFINITION_OPERATIONS = {
  definitions: operation({
    route: "GET /api/definitions",
    summary: "Give the definitions: names, segments, units, and who is left out",
    access: "viewer",
    run: (_, context) => shownTo(context, project(context).definitions.get(), openDefinitions),
  }),
  applyDefinitions: operation({
    route: "POST /api/definitions/apply",
    summary: "Replace all the definitions, or show what that would change",
    access: "analyst",
    input: changeOptionsSchema.extend({ definitions: definitionsSchema }),
    run: ({ definitions: _, ...options }, context, given) =>
      project(context).definitions.apply(given.definitions, options, context),
    audit: (input, result) => auditChanges(input, result),
  }),
  updateDefinitions: operation({
    route: "POST /api/definitions/update",
    summary: "Replace or delete some definitions, or show what that would change",
    access: "analyst",
    input: changeOptionsSchema.extend({ definitions: updateSchema }),
    run: ({ definitions: _, ...options }, context, given) =>
      project(context).definitions.update(given.definitions, options, context),
    audit: (input, result) => auditChanges(input, result),
  }),
  definitionUses: operation({
    route: "GET /api/definitions/uses",
    summary: "List what uses an event, a property, a segment or a unit",
    access: "read",
    input: definitionNameSchema,
    run: (input, context) => project(context).definitions.uses(input),
  }),
  lookalikes: operation({
    route: "GET /api/definitions/lookalikes",
    summary: "List the names that look like one another",
    access: "read",
    run: (_, context) => project(context).definitions.lookalikes(),
  }),
};

function auditChanges({ dryRun }: { dryRun?: boolean }, { changes }: DefinitionsChanged): AuditEvent | false {
  const each = changes.map(({ change, kind, name }) =>
    kind === "leaveOut" ? "changed who is left out" : `${change} the ${kind} ${quoted(name)}`,
  );
  return !dryRun && each.length > 0 && changed(`Definitions: ${each.join(", ")}`);
}
