import { currentGlossary } from "../engines/readers/definitions.ts";
import { validate } from "../model/validation.ts";
import { type SqlOptions, type SqlResult, sqlSchema, VIEW_NAMES, type ViewColumns } from "../query/sql.ts";
import { viewColumns } from "../sql/columns.ts";
import { viewProperties } from "../sql/extract.ts";
import { eventProperties, personProperties, recordProperties } from "../sql/property-kinds.ts";
import { runSql, type SqlSource } from "../sql/run.ts";
import type { ProjectHandle } from "./runtime/project-handle.ts";

/** With `across`, the views cover those projects, and have a `project` column. The time zone is always `home`'s. */
export function selectFrom(
  home: ProjectHandle,
  request: SqlOptions & { query: string },
  signal?: AbortSignal,
  across?: readonly ProjectHandle[],
): Promise<SqlResult> {
  return home.using(({ store: { catalog }, timezone }) => {
    const sources = (across ?? [home]).map((handle): SqlSource => {
      const { name: project, ...calendar } = handle.info();
      // A nested `using` of the same project would deadlock if the project began to close in between.
      const isHome = project === home.info().name;
      return {
        project,
        calendar,
        using: (work) => (isHome ? work(catalog) : handle.using(({ store }) => work(store.catalog))),
      };
    });
    const scope = { home: catalog, timezone, sources, hasProjectColumn: across !== undefined };
    return runSql(scope, validate(sqlSchema, request, "request"), signal);
  });
}

export function describeViews(handle: ProjectHandle, signal?: AbortSignal): Promise<ViewColumns> {
  return handle.using(async ({ store: { catalog } }) => {
    const stored = await catalog.read(
      async (snapshot) => ({
        events: await eventProperties(snapshot),
        people: await personProperties(snapshot),
        records: await recordProperties(snapshot),
      }),
      signal,
    );
    const properties = viewProperties(await currentGlossary(catalog), stored);
    const views = VIEW_NAMES.map((view) => [view, viewColumns(view, [properties[view]])]);
    return Object.fromEntries(views);
  });
}
