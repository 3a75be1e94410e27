import { currentGlossary } from "../../engines/readers/definitions.ts";
import { canonicalZone } from "../../model/calendar.ts";
import { FootfallError, messageOf } from "../../model/errors.ts";
import { counted } from "../../model/text.ts";
import { warnOfExpiredRows } from "../../store/expiry/old-imports.ts";
import { type PendingImport, withImport } from "../../store/imports/pending-import.ts";
import { SupersededEvents } from "../../store/imports/superseded-events.ts";
import { Overlap } from "../../store/overlap/overlap.ts";
import { dropBlockedRows } from "../../store/quarantine/event-names.ts";
import { dropErasedRecords, dropErasedRows } from "../../store/staging/erased-rows.ts";
import type { Store } from "../../store/store.ts";
import { type CheckedBackfill, checkBackfill, findQuarantinedOn } from "./check-backfill.ts";
import { checkOverlap, replaceEarlier } from "./check-overlap.ts";
import { refuseGroupsAsPeople } from "./check-profiles.ts";
import { findFiles, type ImportInput, noFiles } from "./containers/inputs.ts";
import { membersOf } from "./containers/members.ts";
import { warnOfAmounts } from "./inference/amounts.ts";
import { BackfillFilter } from "./job/backfill-filter.ts";
import { ImportWorkspace } from "./job/job.ts";
import { checkOptions, DEFAULT_SOURCE, type ImportOptions, readDays } from "./job/options.ts";
import { datesOf, liesOutside, type Partition } from "./job/partitions.ts";
import { type FileReport, type ImportProgress, type ImportReport, listingNote } from "./job/report.ts";
import { matchKeys } from "./match-keys.ts";
import { warnOfRowsWithoutIds } from "./rows-without-ids.ts";
import { type SeenFiles, stageFile } from "./stage-file.ts";

export interface ImportContext {
  /** The project's: the default zone of times without an offset. */
  readonly timezone: string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: ImportProgress) => void;
}

const NOTHING = { id: null, events: 0, alreadyStored: 0, repeats: 0, links: 0, profiles: 0, rejects: 0 };

/** Stores all the files as one import, or nothing. */
export async function importFiles(
  store: Store,
  inputs: readonly ImportInput[],
  options: ImportOptions,
  context: ImportContext,
): Promise<ImportReport> {
  checkOptions(options);
  const timezone = canonicalZone(options.timezone ?? context.timezone);
  const days = options.replace === undefined ? undefined : readDays(options.replace, timezone);
  let mayMissLateEvents = false;
  const isWanted = (partition: Partition): boolean => {
    const dates = days && datesOf(partition, options.time);
    if (!days || !liesOutside(dates, days)) return true;
    mayMissLateEvents ||= typeof dates === "object" && dates.from > days.to;
    return false;
  };
  const { files, passedOver, unread } = await findFiles(inputs, isWanted);
  if (files.length + unread.length === 0 && !options.allowEmpty) throw noFiles(inputs);
  const warnings = new Set([
    ...listingNote("Passed over what is hidden or not data", passedOver),
    ...listingNote("Did not read the partitions of other days", unread),
  ]);
  const { signal, onProgress } = context;
  const { source = DEFAULT_SOURCE, dryRun = false, dropRepeats } = options;

  const run = async ({ staging, finish, replacing }: PendingImport, scratch: string): Promise<ImportReport> => {
    const quarantined = days && (await findQuarantinedOn(staging.db, source, days));
    const wanted = days && quarantined && { source, days, mayMissLateEvents, quarantined };
    const warn = (message: string): void => void warnings.add(message);
    const shared = { options, staging, signal, timezone, settings: store.catalog.settings, warn };
    const workspace = new ImportWorkspace(shared, scratch, onProgress);
    const seen: SeenFiles = { staged: new Map(), skipped: [] };
    const reports: FileReport[] = [];
    let leftOut = 0;
    for (const { path, ...file } of files) {
      const outer = workspace.jobFor(file);
      for await (const member of membersOf(outer, path)) {
        const job = workspace.jobFor({ ...outer, ...member });
        const backfill = days && new BackfillFilter(days, datesOf(job.partition, options.time));
        const report = await stageFile({ ...job, backfill }, member.path, seen, store.catalog);
        reports.push({ ...report, format: member.format ?? report.format });
        leftOut += backfill?.leftOut ?? 0;
        await workspace.cleanUp();
      }
    }
    for (const note of await workspace.exportStager.finish()) warnings.add(note);
    if (options.records !== undefined || staging.doubtfulProfiles.length > 0) {
      const glossary = await currentGlossary(store.catalog);
      await store.catalog.readOn(staging.db, async (snapshot) => {
        if (options.records === undefined) await refuseGroupsAsPeople(snapshot, staging, glossary);
        else for (const note of await matchKeys(snapshot, staging, glossary)) warnings.add(note);
      });
    }
    const dropped = [
      ...(await dropErasedRows(staging.db)),
      ...(await dropErasedRecords(staging.db, workspace.startedAt)),
      ...(await dropBlockedRows(staging.db)),
    ];
    for (const note of dropped) warnings.add(note);
    if (leftOut > 0)
      warnings.add(`Left out ${counted(leftOut, "row")} of other days, from the partitions at the edges.`);
    for (const note of await warnOfRowsWithoutIds(staging, options)) warnings.add(note);
    for (const note of await warnOfExpiredRows(staging.db, context.timezone)) warnings.add(note);
    const staged = [...seen.staged.values()];
    const readings = staged.map(({ reading }) => reading);
    const exports = new Set(readings.flatMap(({ partOf }) => partOf ?? []));
    const storedParts = seen.skipped.flatMap(({ batch, firstSeq, partOf }) =>
      firstSeq !== null && partOf !== undefined && exports.has(partOf) ? { batch, firstSeq } : [],
    );
    const isNameGiven = options.eventName !== undefined && options.select === undefined;
    const incoming = { staging, source, timezone, files: readings, storedParts, isNameGiven, isBackfill: !!days };
    const overlap = options.allNew ? undefined : await Overlap.find(store.catalog, incoming);
    if (overlap) await checkOverlap(shared, overlap);
    const earlier = overlap && options.replaceEarlier ? await replaceEarlier(shared, overlap, replacing) : undefined;
    const { replacement, ...replacedFacts }: Partial<CheckedBackfill> = wanted
      ? await checkBackfill(shared, wanted, replacing, dropped)
      : { ...earlier };
    const notes = [...warnings, ...(await warnOfAmounts(staging))];
    const report = { dryRun, ...replacedFacts, files: reports, warnings: notes };
    if (seen.staged.size === 0 && !replacement) return { ...NOTHING, ...report };

    const phase = dryRun ? "checking repeats" : "storing";
    const onStored = (share?: number): void => onProgress?.({ phase, share });
    onStored();
    const commit = finish({
      source,
      files: staged,
      readings,
      overlap,
      skippedFiles: seen.skipped,
      dropRepeats,
      offersReplacing: !(days || options.replaceEarlier || options.keepBoth || options.allNew),
      replacement,
      superseded: replacement ? undefined : await SupersededEvents.find(store, staging),
      onProgress: onStored,
    });
    return { ...(dryRun ? { id: null, ...(await commit.preview()) } : await commit.store()), ...report };
  };

  try {
    const inScratch = (pending: PendingImport): Promise<ImportReport> =>
      store.catalog.withScratchFolder((scratch) => run(pending, scratch));
    return await withImport(store, inScratch, signal);
  } catch (cause) {
    if (signal?.aborted) throw signal.reason;
    if (cause instanceof FootfallError) throw cause;
    throw new FootfallError("import_failed", `The import failed: ${messageOf(cause)}`, { kind: "fault", cause });
  }
}
