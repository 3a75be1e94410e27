import sql, { type Sql } from "sql-template-tag";
import type { Download } from "../../../model/download.ts";
import { FootfallError } from "../../../model/errors.ts";
import { counted, quoted } from "../../../model/text.ts";
import type { Catalog } from "../../../store/catalog/catalog.ts";
import type { Snapshot } from "../../../store/catalog/snapshot.ts";
import { fillUnnamedFile } from "../../../store/disk/unnamed-file.ts";
import type { Connection } from "../../../store/duckdb/database.ts";
import { type ErasureTarget, effectiveTarget, isErased, listPeople } from "../../../store/erasure/erased-ids.ts";
import { HELD_USER_IDS, previewPeople } from "../../../store/erasure/preview.ts";
import {
  adviceOnKind,
  describeCautions,
  describePerson,
  type ErasedCounts,
  type UnknownId,
} from "../../../store/erasure/results.ts";
import { listSetAside } from "../../../store/erasure/set-aside.ts";
import { sharedDevices } from "../../../store/quarantine/device-limit.ts";
import { ABOUT, GUIDE, type SectionName } from "./file.ts";
import { REJECTS, SECTIONS } from "./sections.ts";

/** The counts are those of an erasure. `warnings` are for whoever hands the file over, and are not in it. */
export type PersonExportSummary = Omit<ErasedCounts, "setAsideFiles">;

export interface PersonExport extends Download<PersonExportSummary> {
  /** @internal The first of their ids, for the audit log. */
  readonly ids?: readonly string[];
}

interface Request {
  readonly target: ErasureTarget;
  readonly project: string;
  readonly isConfirmed: boolean;
}

type Write = (text: string) => Promise<void>;

const MOST_IDS_LOGGED = 100;

/** Writes what an erasure of these people would remove, as of one commit. It is all written before any is given out. */
export function writePersonExport(catalog: Catalog, request: Request, signal?: AbortSignal): Promise<PersonExport> {
  return catalog.readInBackground(async (snapshot) => {
    const { db } = snapshot;
    const unknown = await listPeople(snapshot, request.target, "exported");
    await refuseOtherPeople(catalog, db, request);
    const ids = await db.column<string>(sql`
      select text from erased order by not is_named, kind desc, text limit ${MOST_IDS_LOGGED}`);
    const warnings = await warningsOf(catalog, db, unknown);
    const download = await fillUnnamedFile(catalog.scratchPath, async (write): Promise<PersonExportSummary> => {
      const { ids, events, trashedEvents, propertyWrites, rejects, quarantine } = await writeFile(
        snapshot,
        request,
        write,
      );
      return {
        ...{ ids, events: events + trashedEvents, profileWrites: propertyWrites, rejects },
        ...(trashedEvents > 0 && { trashedEvents }),
        ...(quarantine > 0 && { quarantined: quarantine }),
        ...(warnings.length > 0 && { warnings }),
      };
    });
    return { ...download, ids };
  }, signal);
}

/** It is stricter than an erasure, since the file goes to one person. */
async function refuseOtherPeople(catalog: Catalog, db: Connection, { target, isConfirmed }: Request): Promise<void> {
  const effective = await effectiveTarget(db, target);
  const preview = await previewPeople(catalog, db, effective);
  if ("where" in effective) {
    const some = preview.people.slice(0, 5).map(describePerson).join("; ");
    const message = `${counted(preview.peopleCount, "person", "people")} have had that value, so nothing was exported. Name one by id. They include ${some}.`;
    throw new FootfallError("too_many_people", message);
  }
  if (isConfirmed || (preview.otherUserCount === 0 && !preview.needsConfirmation)) return;
  const cautions = describeCautions({ ...preview, setAsideFiles: undefined }).join(" ");
  const message = `The export would have all that is joined to this person. ${cautions} Nothing was exported. To go ahead, pass --yes, or confirm: true.`;
  throw new FootfallError("needs_confirmation", message);
}

async function warningsOf(catalog: Catalog, db: Connection, unknown: readonly UnknownId[]): Promise<string[]> {
  const withheld = await db.count(sql`${REJECTS} where "isWithheld"`);
  const shared = await db.value<number>(sql`
    select count(distinct from_id) from (
      select from_id, unnest(user_ids) as other_id from ${sharedDevices(sql`select id from erased where kind = 'anonymous'`)})
    where not ${isErased("other_id")}`);
  const held = await db.count(HELD_USER_IDS);
  const setAside = Object.values(await listSetAside(catalog)).flat().length;
  const [first] = unknown;
  return [
    first &&
      `Nobody has the ${first.kind} id ${quoted(first.text)}${unknown.length > 1 ? `, or ${unknown.length - 1} more` : ""}.${adviceOnKind(first)}`,
    withheld > 0 && `The text of ${counted(withheld, "reject")} is withheld, since it may be someone else's.`,
    shared > 0 &&
      `Other users have signed in on ${shared} of their devices. The events there that have no user id may be someone else's.`,
    held > 0 &&
      `The file leaves out ${counted(held, "user id")} that only a held alias or merge joins to them. See the quarantine.`,
    setAside > 0 && `The project's folder has ${counted(setAside, "set-aside file")}, which an export does not search.`,
  ].filter((warning) => typeof warning === "string");
}

/** One entry a line, so that a file of any size can be searched. Resolves to the length of each list. */
async function writeFile(snapshot: Snapshot, { project }: Request, write: Write): Promise<Record<SectionName, number>> {
  const head = { about: ABOUT, project, exportedAt: new Date().toISOString(), guide: GUIDE };
  await write(JSON.stringify(head, null, 2).replace(/\n\}$/, ""));
  const counts = {} as Record<SectionName, number>;
  for (const name of Object.keys(GUIDE) as SectionName[]) {
    await write(`,\n  "${name}": [`);
    counts[name] = 0;
    for await (const entries of SECTIONS[name](snapshot)) {
      for await (const lines of linesOf(snapshot.db, entries)) {
        await write(`${counts[name] > 0 ? "," : ""}\n    ${lines.join(",\n    ")}`);
        counts[name] += lines.length;
      }
    }
    await write(counts[name] > 0 ? "\n  ]" : "]");
  }
  await write("\n}\n");
  return counts;
}

async function* linesOf(db: Connection, entries: Sql): AsyncGenerator<string[]> {
  let left = await db.count(entries);
  if (left === 0) return;
  for await (const chunk of db.chunks(sql`select to_json(entry)::varchar from ${entries} as entry order by 1`)) {
    left -= chunk.rowCount;
    yield chunk.getColumnValues(0) as string[];
  }
  // A result that fails while it is streamed just ends.
  if (left !== 0)
    throw new FootfallError("export_failed", "Not all of the person's data could be read.", { kind: "fault" });
}
