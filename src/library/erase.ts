import * as z from "zod";
import { currentGlossary } from "../engines/readers/definitions.ts";
import { type PersonExport, writePersonExport } from "../engines/readers/person-export/export.ts";
import type { Id, IdKind } from "../model/ids.ts";
import { validate } from "../model/validation.ts";
import { erasePeople, previewErasure } from "../store/erasure/erase.ts";
import { type ErasureTarget, MOST_PEOPLE } from "../store/erasure/erased-ids.ts";
import { eraseRecord as eraseStoredRecord, previewRecordErasure } from "../store/erasure/records.ts";
import type { Erased, ErasedRecord } from "../store/erasure/results.ts";
import type { ProjectHandle } from "./runtime/project-handle.ts";
import { wipeErased } from "./runtime/wipe.ts";

const idsSchema = z.array(z.string().trim().min(1)).max(MOST_PEOPLE).default([]);

const whereSchema = z.strictObject({
  property: z.string().min(1),
  value: z.union([z.string().min(1), z.number(), z.boolean()]),
});

/** How an erasure and an export name their people. */
const peopleFields = {
  userIds: idsSchema,
  anonymousIds: idsSchema,
  where: whereSchema.optional().describe("Instead of ids: whoever has ever had this value of a person property."),
};

type Whom = z.output<z.ZodObject<typeof peopleFields>>;

const namesPeople = ({ userIds, anonymousIds, where }: Whom): boolean =>
  userIds.length + anonymousIds.length > 0 !== (where !== undefined);
const NAME_PEOPLE = "name the people either by userIds and anonymousIds, or by where.";

export const eraseSchema = z
  .strictObject({
    ...peopleFields,
    dryRun: z.boolean().default(false).describe("Changes nothing, and gives what would go."),
    confirm: z.boolean().default(false).describe("Goes ahead even where several users would go who were not named."),
  })
  .refine(namesPeople, NAME_PEOPLE);

export type EraseRequest = z.input<typeof eraseSchema>;

/** One commit takes the people out of every answer. Their leftover bytes are wiped afterwards. */
export async function erase(handle: ProjectHandle, request: EraseRequest): Promise<Erased> {
  const { dryRun, confirm, ...whom } = validate(eraseSchema, request, "request");
  const sought = await targetOf(handle, whom);
  if (dryRun) return handle.using(({ store }) => previewErasure(store, sought));

  return finish(handle, await handle.using(({ store }) => erasePeople(store, sought, confirm)));
}

export const personExportSchema = z
  .strictObject({
    ...peopleFields,
    confirm: z.boolean().default(false).describe("Goes ahead even where users are joined to them who were not named."),
  })
  .refine(namesPeople, NAME_PEOPLE);

export type PersonExportRequest = z.input<typeof personExportSchema>;

/** What `erase` would remove, as a file. */
export async function exportPerson(
  handle: ProjectHandle,
  request: PersonExportRequest,
  signal?: AbortSignal,
): Promise<PersonExport> {
  const { confirm, ...whom } = validate(personExportSchema, request, "request");
  const target = await targetOf(handle, whom);
  return handle.using(async ({ store }) => {
    // Their held facts are then among their events and writes.
    await store.writeHeldForLake();
    return writePersonExport(store.catalog, { target, project: handle.info().name, isConfirmed: confirm }, signal);
  });
}

async function targetOf(handle: ProjectHandle, { userIds, anonymousIds, where }: Whom): Promise<ErasureTarget> {
  const named = (kind: IdKind, texts: readonly string[]): Id[] => [...new Set(texts)].map((text) => ({ kind, text }));
  const { properties } = await handle.using(({ store }) => currentGlossary(store.catalog));
  return where
    ? { where: { ...where, value: String(where.value), spellings: properties.spellingsOf(where.property) } }
    : { ids: [...named("user", userIds), ...named("anonymous", anonymousIds)] };
}

export const eraseRecordSchema = z.strictObject({
  unit: z.string().min(1).describe("The property whose values name such records, or an alias of it."),
  key: z.union([z.string().min(1), z.number()]).describe("The value that names the record."),
  dryRun: z.boolean().default(false).describe("Changes nothing, and gives what would go."),
});

export type EraseRecordRequest = z.input<typeof eraseRecordSchema>;

export async function eraseRecord(handle: ProjectHandle, request: EraseRecordRequest): Promise<ErasedRecord> {
  const { unit, key, dryRun } = validate(eraseRecordSchema, request, "request");
  const { properties } = await handle.using(({ store }) => currentGlossary(store.catalog));
  const target = { units: properties.spellingsOf(unit), key: String(key) };
  if (dryRun) return handle.using(({ store }) => previewRecordErasure(store, target));
  return finish(handle, await handle.using(({ store }) => eraseStoredRecord(store, target)));
}

async function finish<Result extends Erased | ErasedRecord>(handle: ProjectHandle, erased: Result): Promise<Result> {
  // Before the wipe, which may fail: the backups must know of the erasure either way.
  const warnings = [...(erased.warnings ?? []), ...(await handle.afterErasure())];
  await wipeErased(handle);
  return warnings.length === 0 ? erased : { ...erased, warnings };
}
