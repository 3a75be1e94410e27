import { join } from "node:path";
import pLimit from "p-limit";
import { currentGlossary } from "../engines/readers/definitions.ts";
import { FootfallError } from "../model/errors.ts";
import { counted } from "../model/text.ts";
import { SQL_LIMITS, type SqlRequest, type SqlResult } from "../query/sql.ts";
import { withinTime } from "../query/time-limit.ts";
import type { TimeSettings } from "../query/timeframe.ts";
import type { Catalog } from "../store/catalog/catalog.ts";
import { PROJECT_COLUMN, viewColumns } from "./columns.ts";
import { type Extract, type Needs, takeExtract } from "./extract.ts";
import { type RunRequest, runInSandbox } from "./sandbox.ts";
import { viewSql, withoutParameters } from "./views.ts";

export interface SqlSource {
  readonly project: string;
  readonly calendar: TimeSettings;
  using<T>(work: (catalog: Catalog) => Promise<T>): Promise<T>;
}

interface SqlScope {
  /** Gives the settings, and the room for scratch files. */
  readonly home: Catalog;
  readonly timezone: string;
  readonly sources: readonly SqlSource[];
  readonly hasProjectColumn: boolean;
}

const LEAST_MEMORY_BYTES = 128 << 20;

const turns = pLimit(SQL_LIMITS.running);
// These run in this process, where they take one of the two threads for slow calls.
const extractTurns = pLimit(1);

export async function runSql(scope: SqlScope, request: SqlRequest, signal?: AbortSignal): Promise<SqlResult> {
  if (turns.activeCount + turns.pendingCount >= SQL_LIMITS.running + SQL_LIMITS.waiting) {
    const message = `${SQL_LIMITS.running} SQL queries are running and ${SQL_LIMITS.waiting} are waiting. Try again soon.`;
    throw new FootfallError("too_many_queries", message, { kind: "busy" });
  }
  const message = `The query was stopped at its time limit of ${counted(request.timeoutSeconds, "second")}. Narrow it, or allow it up to ${SQL_LIMITS.seconds}.`;
  const refusal = (): FootfallError => new FootfallError("timed_out", message);
  return turns(() => withinTime(1000 * request.timeoutSeconds, refusal, signal, (stop) => run(scope, request, stop)));
}

async function run(scope: SqlScope, { query, limit }: SqlRequest, signal: AbortSignal): Promise<SqlResult> {
  const { home, timezone } = scope;
  const { threads, sqlMemoryBytes } = home.settings;
  const memoryBytes = Math.max(LEAST_MEMORY_BYTES, sqlMemoryBytes / SQL_LIMITS.running);
  const start = performance.now();
  const rows = await home.withScratchFolder((folder) => {
    const prepare = (needs: Needs): Promise<RunRequest> => prepareViews(scope, needs, limit, folder, signal);
    return runInSandbox(folder, { query, timezone, threads, memoryBytes }, prepare, signal);
  });
  return { ...rows, timezone, elapsedMs: Math.round(performance.now() - start) };
}

async function prepareViews(
  { sources, hasProjectColumn }: SqlScope,
  needs: Needs,
  limit: number,
  folder: string,
  signal: AbortSignal,
): Promise<RunRequest> {
  const extracts: Extract[] = [];
  for (const { project, calendar, using } of sources) {
    const alias = String(extracts.length);
    const extract = await using(async (catalog) => {
      const glossary = await currentGlossary(catalog);
      const options = { project, calendar, glossary, needs, path: join(folder, alias), alias };
      return extractTurns(() => catalog.read((snapshot) => takeExtract(catalog, snapshot, options), signal));
    });
    extracts.push(extract);
  }
  const views = needs.views.map((view) => {
    const properties = extracts.map((extract) => extract.properties[view]);
    const columns = viewColumns(view, properties, hasProjectColumn ? [PROJECT_COLUMN] : []);
    return [view, withoutParameters(viewSql(view, columns, extracts))];
  });
  return { views: Object.fromEntries(views), files: extracts.flatMap(({ files }) => files), limit };
}
