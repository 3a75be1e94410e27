import sql, { type Sql } from "sql-template-tag";
import { readRecordUnits } from "../../engines/readers/keys.ts";
import { listPropertyNames } from "../../engines/readers/stored-names.ts";
import { FootfallError } from "../../model/errors.ts";
import { quoted } from "../../model/text.ts";
import type { Glossary } from "../../query/definitions/glossary.ts";
import { propertyEntries } from "../../store/catalog/event-rows.ts";
import type { Snapshot } from "../../store/catalog/snapshot.ts";
import { STAGED_EVENT_IDS, type Staging } from "../../store/staging/staging.ts";
import { listHeldKeys } from "./held-keys.ts";
import { isGroupName } from "./inference/key-column.ts";

// Mixpanel exports the profiles of groups exactly as it does those of people, so only ids and fields can tell them apart.

/** Mixpanel's browser library adds `$browser` and `$os` to a person's profile, and not to a group's. */
const PERSON_FIELDS = ["$first_name", "$last_name", "$browser", "$os"];

interface Signs {
  readonly total: number;
  /** How many of the ids are known people's. */
  readonly known: number;
  readonly areNumbered: boolean;
  readonly hasPersonFields: boolean;
  /** A weaker sign, since a company may have one too. */
  readonly hasEmail: boolean;
}

interface ProfileFile extends Signs {
  readonly name: string;
  readonly ids: Sql;
}

/** Stops an import if a file of its `doubtfulProfiles` has mostly the keys of one unit, or too few signs of people. */
export async function refuseGroupsAsPeople(snapshot: Snapshot, staging: Staging, glossary: Glossary): Promise<void> {
  const { db } = staging;
  // People and companies are often both numbered from 1, so a field says more than such ids do.
  const suspects = (await readSigns(staging)).filter(
    ({ hasPersonFields, areNumbered, known }) => !(hasPersonFields && (areNumbered || known > 0)),
  );
  if (suspects.length === 0) return;

  const withRecords = await readRecordUnits(db);
  const groupNames = (await propertyNames(staging)).filter(isGroupName);
  for (const unit of new Set([...withRecords, ...glossary.units.keys(), ...groupNames])) {
    await listHeldKeys(snapshot, staging, [unit]);
    const keys = sql`(select key from held_keys union select key from record_writes where unit = ${unit})`;
    for (const { name, ids, total, known } of suspects) {
      const [found] = await db.column<string>(sql`
        select min(key) from ${ids} semi join ${keys} using (key) having count(*) >= ${Math.max(total / 2, known)}::double`);
      if (!found) continue;
      const message =
        `${name} seems to hold the profiles of groups. Its ids, such as ${quoted(found)}, are values of the property ` +
        `${quoted(unit)}. Nothing was stored. Import this file by itself with ` +
        `--records ${/^\w+$/.test(unit) ? unit : `'${unit}'`}, or pass --people if they are people.`;
      throw new FootfallError("ambiguous_profiles", message, { path: "records" });
    }
  }

  const unclear = suspects.find((file) => !showsPeople(file));
  if (!unclear) return;
  const message =
    `${unclear.name} could hold the profiles of people or of groups. ${unclear.known > 0 ? "Few" : "None"} of its ids ` +
    "are known people's, and no profile has a field such as $first_name. Nothing was stored. Import this file by " +
    "itself with --people, or with --records and the property that holds the groups' ids, such as --records company.";
  throw new FootfallError("ambiguous_profiles", message, { path: "records" });
}

function showsPeople({ total, known, hasPersonFields, hasEmail }: Signs): boolean {
  return hasPersonFields || 2 * known >= total || (hasEmail && known > 0);
}

async function readSigns({ db, doubtfulProfiles }: Staging): Promise<ProfileFile[]> {
  const people = sql`(select text as key from ids union all select text from ${STAGED_EVENT_IDS})`;
  const files: ProfileFile[] = [];
  for (const { name, firstRow, endRow } of doubtfulProfiles) {
    const writes = sql`(from staged_writes where rowid >= ${firstRow} and rowid < ${endRow})`;
    const ids = sql`(select distinct owner_text as key from ${writes})`;
    const signs = await db.row<Signs>(sql`
      select count(distinct owner_text)::integer as total,
        (select count(distinct key)::integer from ${people} semi join ${ids} using (key)) as known,
        bool_and(regexp_full_match(owner_text, '\\d+')) as "areNumbered",
        bool_or(name in ${PERSON_FIELDS}) as "hasPersonFields",
        bool_or(name = '$email') as "hasEmail"
      from ${writes}`);
    if (signs.total > 0) files.push({ name, ids, ...signs });
  }
  return files;
}

/** Of events and people, stored or staged. */
async function propertyNames(staging: Staging): Promise<string[]> {
  const { db } = staging;
  const events = staging.rows(sql`staged_events`);
  const staged = await db.column<string>(sql`
    select entry.key from (select unnest(${propertyEntries(events)}) as entry from ${events.from})
    union select name from staged_writes order by all`);
  return [...(await listPropertyNames(db, "property")), ...(await listPropertyNames(db, "trait")), ...staged];
}
