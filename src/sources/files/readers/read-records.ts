import sql from "sql-template-tag";
import { readInstant } from "../../../model/calendar.ts";
import { FootfallError } from "../../../model/errors.ts";
import type { Fact, RecordName, Reject } from "../../../model/facts.ts";
import { fieldValuesIn, recordsOfCall } from "../../../model/group-calls.ts";
import { quoted } from "../../../model/text.ts";
import { plainText, readCell, type Value } from "../../../model/values.ts";
import { realTime } from "../../../model/writes.ts";
import { CRAWLERS_CALL } from "../../calls/crawlers.ts";
import { personIdsIn, redact } from "../../calls/rejects.ts";
import { formatOf } from "../../exports/formats.ts";
import type { RecordFact, RecordFormat } from "../../exports/record-format.ts";
import type { JsonRecord } from "../formats/json-records.ts";
import type { PlainFile } from "../formats/plain-file.ts";
import { isVersionName } from "../inference/versions.ts";
import type { Job, ReadPlan } from "../job/job.ts";
import { type Flaw, placeOf, rejectRow } from "../tables/bad-rows.ts";
import { type RecordSource, recordSource } from "./record-source.ts";
import { whyUnlikely } from "./unlikely-times.ts";

type Reader = ReturnType<RecordFormat["reader"]>;

const TABLE_OPTIONS = [
  ...["user", "anonymous", "time", "event", "id", "noId", "eventName"],
  ...["noUser", "noAnonymous", "rowIds", "nobody", "select", "columns", "key"],
] as const;
const FIRST_RECENT_TIME = Date.UTC(1980, 0);

/** Reads Segment calls or a vendor's export, if the file is one and no option says that it is a table. */
export async function readRecords(job: Job, file: PlainFile): Promise<ReadPlan | undefined> {
  const { name, options, timezone, startedAt, warn } = job;
  if (TABLE_OPTIONS.some((option) => options[option as keyof Job["options"]])) return undefined;
  if (options.dateFormat && file.kind !== "text") return undefined;
  const source = await recordSource(job, file);
  const { sample } = source;
  const format = formatOf(sample, source.isTable);
  const { mixpanelTimezone, at, people, records } = options;
  if (!format || (people && !format.ofPeople) || (records && !format.ofGroups)) return undefined;
  if (at && !format.ofPeople && !format.ofGroups) return undefined;

  const unit = records && (await job.spellings.respellUnit(records));
  const givenTime = at === undefined ? undefined : readInstant(at, timezone);
  const recordFile = { name, sample, timezone, mixpanelTimezone, givenTime, startedAt, unit, warn };
  const read = format.reader(recordFile);
  const groupsOf = ({ value, raw, flaw }: JsonRecord): RecordName[] => {
    const valuesOf = fieldValuesIn(flaw === undefined ? value : raw);
    return format.groupsOf?.(valuesOf, recordFile) ?? recordsOfCall(valuesOf);
  };
  const stage = (): Promise<number> => stageRecords(job, source, format, read, groupsOf);
  const mayBeEither = format.ofPeople && format.ofGroups && !people && !records;
  return {
    format: `${format.name} in ${source.container}`,
    choices: [],
    recipe: [format.name, timezone, mixpanelTimezone, givenTime, options.dateFormat, ...(records ? [records] : [])],
    stage: mayBeEither ? () => stageAsDoubtful(job, stage) : stage,
  };
}

/** Whether the profiles are people's can be checked only once the other files are staged. */
async function stageAsDoubtful({ name, staging }: Job, stage: () => Promise<number>): Promise<number> {
  const end = (): Promise<number> => staging.db.value(sql`select coalesce(max(rowid) + 1, 0) from staged_writes`);
  const firstRow = await end();
  const rows = await stage();
  staging.doubtfulProfiles.push({ name, firstRow, endRow: await end() });
  return rows;
}

/** Resolves to the number of rows. */
export async function stageRecords(
  job: Job,
  source: Pick<RecordSource, "sample" | "batches" | "rejectBadRows">,
  format: Omit<RecordFormat, "fits" | "reader">,
  read: Reader,
  groupsOf: (record: JsonRecord) => RecordName[] = () => [],
): Promise<number> {
  const { staging, exportStager, backfill } = job;
  const { fields } = format;
  const firstSeq = staging.endSeq;
  let rows = 0;
  for await (const records of source.batches()) {
    const given = records.map((record) => factsOfRecord(job, record, read));
    const facts = withLikelyTimes(job, records, given).flatMap((some, i) =>
      filterAndAddPartition(job, records[i], some).map((fact) =>
        fact.type === "reject" ? { records: groupsOf(records[i]), ...fact } : fact,
      ),
    );
    if (format.repeatsPeople) await exportStager.add(facts);
    else if (format.hasPropertyColumns) await stageRespelled(job, facts as Fact[], records);
    else await staging.addFacts(facts as Fact[]);
    rows += records.length;
    const stray = fields && records.flatMap(({ value }) => Object.keys(value)).find((field) => !fields.has(field));
    if (stray !== undefined)
      job.warn(
        `${job.name}: the field ${quoted(stray)} is no part of ${format.name}, and was left out. Pass --event to read the file as a table.`,
      );
  }
  const rule = format.idsOf?.(source.sample);
  if (rule && staging.endSeq > firstSeq) staging.ruledRows.push({ rule, firstSeq, endSeq: staging.endSeq });
  return rows + (await source.rejectBadRows()) - (backfill?.leftOut ?? 0);
}

async function stageRespelled(job: Job, facts: readonly Fact[], records: readonly JsonRecord[]): Promise<void> {
  const columns = new Set(records.flatMap(({ value }) => Object.keys(value)));
  await job.staging.addFacts(await job.spellings.respellFacts(facts, columns));
  job.staging.hasWarehouseRows = true;
}

/** Drops a record outside a backfill's days, and gives its events the partition's values as default properties. */
function filterAndAddPartition(job: Job, record: JsonRecord, facts: RecordFact[]): RecordFact[] {
  const { backfill, partition } = job;
  const time = timeOf(facts);
  if (backfill && time !== undefined && !backfill.keeps(time, () => placeOf(job, record))) return [];
  if (partition.size === 0) return facts;
  const cells = [...partition].map(
    ([key, value]) => [key, isVersionName(key) ? value : readCell(value ?? "")] as const,
  );
  return facts.map((fact) =>
    fact.type === "event" ? { ...fact, properties: new Map([...cells, ...fact.properties]) } : fact,
  );
}

function factsOfRecord(job: Job, record: JsonRecord, read: Reader): RecordFact[] {
  if (record.flaw !== undefined) return [rejectRecord(job, record, { reason: record.flaw })];
  try {
    const facts = read(record.value);
    // What a vendor's export says about a crawler's ids would still make it a person.
    return (facts.includes(CRAWLERS_CALL) ? [CRAWLERS_CALL] : facts).flatMap((fact): RecordFact[] => {
      if (fact.type === "reject") return [{ ...fact, raw: redact(record.raw), file: job.name, line: record.line }];
      if (fact.type !== "ignored") return [fact];
      job.warn(`Footfall does not store ${fact.what}, so they were left out.`);
      return [];
    });
  } catch (error) {
    if (!(error instanceof FootfallError)) throw error;
    const given = error.path === undefined ? undefined : (record.value[error.path] as Value | undefined);
    const value = given === undefined ? undefined : redact(plainText(given));
    return [rejectRecord(job, record, { reason: error.message, column: error.path, value })];
  }
}

/** Rejects unlikely times. A time in 1970 is a mistake among recent ones, but not where all the records are old. */
function withLikelyTimes(job: Job, records: readonly JsonRecord[], facts: readonly RecordFact[][]): RecordFact[][] {
  const times = facts.map(timeOf);
  const isHistory = !times.some((time) => time !== undefined && time >= FIRST_RECENT_TIME);
  return times.map((time, i) => {
    const reason = time === undefined ? undefined : whyUnlikely(time, job.startedAt, isHistory);
    return reason ? [rejectRecord(job, records[i], { reason })] : facts[i];
  });
}

function timeOf(facts: readonly RecordFact[]): number | undefined {
  const timed = facts.find((fact) => "time" in fact);
  return timed && realTime(timed.time);
}

function rejectRecord(job: Job, record: JsonRecord, flaw: Flaw): Reject {
  return rejectRow(job, { ...record, raw: redact(record.raw) }, { ...flaw, ids: personIdsIn(record.value) });
}
