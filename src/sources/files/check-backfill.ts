import sql, { type Sql } from "sql-template-tag";
import { DAY_MS } from "../../model/duration.ts";
import { FootfallError } from "../../model/errors.ts";
import { counted, quoted, suggestion } from "../../model/text.ts";
import { integer } from "../../store/database.ts";
import { describeDays, describeFacts } from "../../store/describe-replaced.ts";
import { listSources } from "../../store/import-log.ts";
import type { ImportSession } from "../../store/import-session.ts";
import type { Backfill, FactCounts, Replaced, Replacement } from "../../store/replacement.ts";
import type { Staging } from "../../store/staging.ts";
import { FACT_KINDS, type FactKind } from "../../store/trash/scope.ts";
import { noteOf } from "./describe-report.ts";
import type { Job } from "./job.ts";

/** A backfill may lose this many unasked, or this share of what goes if that is more. */
const SMALL_LOSS = 5;
const SMALL_SHARE = 0.1;

const DAYS_NAMED = 3;

export interface CheckedBackfill {
  readonly replacement: Replacement;
  readonly replaced: Replaced;
  /** Far fewer come than go. */
  readonly needsConfirmation: boolean;
}

interface Wanted extends Omit<Backfill, "kinds"> {
  /** Later partitions were not read. Late events are a small share of a day, so then no share is allowed to go unasked. */
  readonly mayMissLateEvents: boolean;
}

interface Counts extends FactCounts {
  readonly byDate: ReadonlyMap<string, number>;
}

type Staged = Pick<Job, "staging" | "options" | "warn">;

/** Once the new rows are staged: settles what they replace, and refuses or warns of what looks like a mistake. */
export async function checkBackfill(
  job: Staged,
  { source, days, mayMissLateEvents }: Wanted,
  replacing: ImportSession["replacing"],
): Promise<CheckedBackfill> {
  const { staging, options, warn } = job;
  const come = await staging.db.row<FactCounts>(sql`
    select (select count(*) from ${newEvents(staging)}) as events,
      (select count(*) from staged_links) + (select count(*) from staged_merges) as links,
      (select count(distinct (owner_kind, owner_text)) from staged_writes) as profiles`);
  const kinds = FACT_KINDS.filter((kind) => come[kind] > 0);
  const isEmpty = kinds.length === 0;
  const replacement = replacing({ source, days, kinds: isEmpty ? kindsOfNoRows(job) : kinds });
  const { replaced, byDate } = await replacement.count();
  if (isEmpty && !options.allowEmpty) {
    throw new FootfallError(
      "empty_replacement",
      `The files hold no rows for ${describeDays(days)}, where ${quoted(source)} has ${describeFacts(replaced)}. ` +
        "Pass --allow-empty to delete those and put nothing in their place.",
    );
  }
  if (replaced.events + replaced.links + replaced.profiles === 0)
    warn(await describeIdleSource(staging, source, replaced, come.events > 0 ? "no events" : "nothing to replace"));
  if (isEmpty) return { replacement, replaced, needsConfirmation: false };

  const comeByDate = await replacement.countByDate(newEvents(staging));
  const shortfall = describeShortfall({ ...come, byDate: comeByDate }, { ...replaced, byDate }, mayMissLateEvents);
  if (shortfall && !options.dryRun && !options.confirm) {
    throw new FootfallError(
      "needs_confirmation",
      `${shortfall} This would remove ${describeFacts(replaced)} that ${quoted(source)} sent for ${describeDays(days)}. ` +
        "Nothing was changed. If that is right, pass --yes (confirm: true).",
    );
  }
  if (shortfall) warn(shortfall);
  else if (come.events < replaced.events)
    warn(`The files bring ${counted(replaced.events - come.events, "event")} fewer than go.`);
  const bare = [...byDate.keys()].filter((date) => !comeByDate.has(date));
  for (const note of noteOf("These days had events, and the files bring none", bare)) warn(note);
  return { replacement, replaced, needsConfirmation: shortfall !== undefined };
}

/** A table without rows still shows what its rows would be. No input at all clears the source's days. */
function kindsOfNoRows({ staging, options }: Staged): readonly FactKind[] {
  if (options.people) return ["profiles"];
  return staging.hasTables ? ["events"] : FACT_KINDS;
}

/** The `time` of each staged event. Those that will be dropped as repeats of each other make up for no old event. */
function newEvents({ ruledRows }: Staging): Sql {
  // Under a vendor's rule, rows that share an id may be separate events.
  if (ruledRows.length > 0) return sql`staged_events`;
  return sql`(
    select time from staged_events where event_id is null
    union all select min(time) from staged_events where event_id is not null group by event_id, time // ${integer(DAY_MS)})`;
}

/** Days are judged one by one too, since a few thin ones are lost in a long range. */
function describeShortfall(come: Counts, go: Counts, mayMissLateEvents: boolean): string | undefined {
  const shortfall = (coming: number, going: number, unit: string, where: string): string[] =>
    going - coming > Math.max(SMALL_LOSS, mayMissLateEvents ? 0 : SMALL_SHARE * going)
      ? [`${counted(coming, unit)} for ${going.toLocaleString("en-US")} ${where}`]
      : [];
  const inAll = FACT_KINDS.flatMap((kind) => shortfall(come[kind], go[kind], kind.slice(0, -1), "in all"));
  const thinDays = [...go.byDate].flatMap(([date, going]) =>
    shortfall(come.byDate.get(date) ?? 0, going, "event", `on ${date}`),
  );
  if (inAll.length + thinDays.length === 0) return undefined;
  const unnamed = thinDays.length - DAYS_NAMED;
  const more = unnamed > 0 ? [`and too few on ${counted(unnamed, "more day")}`] : [];
  const places =
    go.byDate.size === 1 && inAll.length > 0 ? inAll : [...inAll, ...thinDays.slice(0, DAYS_NAMED), ...more];
  return mayMissLateEvents
    ? `Fewer come than go: ${places.join("; ")}. The rest may be late events, in the later partitions that were not read.`
    : `Far fewer come than go: ${places.join("; ")}. Is a file missing?`;
}

async function describeIdleSource({ db }: Staging, source: string, days: Replaced, what: string): Promise<string> {
  const sources = await listSources(db);
  const others = sources.filter((name) => name !== source);
  const isKnown = others.length < sources.length || sources.length === 0;
  const known = isKnown ? "" : ` The sources are ${sources.slice(0, 20).map(quoted).join(", ")}.`;
  return `${quoted(source)} had ${what} on ${describeDays(days)}.${suggestion(source, others) || known}`;
}
