import * as z from "zod";
import { ANNOTATION_LIMITS, type Annotation, isDate, timeOf } from "../model/annotation.ts";
import { authorshipAfter, type ChangeControl } from "../model/authorship.ts";
import { ALL_TIME, addDays, Calendar, readInstant } from "../model/calendar.ts";
import { HOUR_MS } from "../model/duration.ts";
import { validate } from "../model/validation.ts";
import { dateSchema } from "../query/timeframe.ts";
import { Documents, type Stored } from "../store/catalog/documents.ts";
import type { Connection } from "../store/duckdb/database.ts";
import { ProjectMethods } from "./runtime/project-handle.ts";
import { newId } from "./saved/documents.ts";

const DOCUMENTS = new Documents<Annotation & Stored>("annotation", 1);

/** A script that is run again within this time adds nothing. */
const RETRY_MS = HOUR_MS;

const id = z.string().trim().min(1);
const text = z.string().trim().min(1).max(ANNOTATION_LIMITS.textLength).describe("What happened.");
const at = z
  .string()
  .refine(
    (given) => !Number.isNaN(readInstant(given)),
    "expected a date such as 2026-03-01, or an instant such as 2026-03-01T14:30.",
  );
const AT = "A date, or an instant. One without an offset is in the project's time zone.";

export const ANNOTATION_INPUTS = {
  list: z
    .strictObject({
      from: dateSchema.optional().describe("The first day, in the project's time zone."),
      to: dateSchema.optional().describe("The last day, which is included."),
    })
    .refine(({ from, to }) => !from || !to || from <= to, { path: ["from"], error: "it is after to." }),
  add: z.strictObject({ text, at: at.optional().describe(`${AT} Default: now.`) }),
  change: z.strictObject({ id, text: text.optional(), at: at.optional().describe(AT) }),
  remove: z.strictObject({ id }),
};

type Input<Name extends keyof typeof ANNOTATION_INPUTS> = z.input<(typeof ANNOTATION_INPUTS)[Name]>;

export interface AddedAnnotation extends Annotation {
  /** It was there already, so nothing was added. */
  readonly isRepeat: boolean;
}

/** Notes such as "Released 2.4", which every chart over time marks. */
export class Annotations extends ProjectMethods {
  /** In order of time. */
  list(days: Input<"list"> = {}): Promise<Annotation[]> {
    return this.read(async (db) => {
      const { from, to } = validate(ANNOTATION_INPUTS.list, days, "request");
      const calendar = new Calendar(this.handle.info().timezone);
      const start = from ? calendar.startOf(from) : ALL_TIME.start;
      const end = to ? calendar.startOf(addDays(to, 1)) : ALL_TIME.end;
      return (await DOCUMENTS.list(db))
        .map((stored) => ({ stored, time: timeOf(stored, calendar) }))
        .filter(({ time }) => time >= start && time < end)
        .sort((a, b) => a.time - b.time || (a.stored.createdAt ?? "").localeCompare(b.stored.createdAt ?? ""))
        .map(({ stored }) => withoutVersion(stored));
    });
  }

  /** It adds nothing if the same text is there at the same time, or, without `at`, in the last hour. */
  add(input: Input<"add">, control: ChangeControl = {}): Promise<AddedAnnotation> {
    return this.#commit(async (db) => {
      const { text, at: given } = validate(ANNOTATION_INPUTS.add, input, "annotation");
      const authorship = authorshipAfter(undefined, control);
      const at = given === undefined ? authorship.updatedAt : this.#stored(given);
      const twin = (await DOCUMENTS.list(db)).find(
        (other) => other.text === text && (given === undefined ? isShortlyBefore(other.at, at) : other.at === at),
      );
      if (twin) return { ...withoutVersion(twin), isRepeat: true };
      const id = await newId(db, DOCUMENTS, ANNOTATION_LIMITS.annotations);
      return { ...withoutVersion(await DOCUMENTS.put(db, { id, text, at, ...authorship })), isRepeat: false };
    });
  }

  /** Changes the fields given. */
  change(input: Input<"change">, control: ChangeControl = {}): Promise<Annotation> {
    return this.#commit(async (db) => {
      const edit = validate(ANNOTATION_INPUTS.change, input, "annotation");
      const old = withoutVersion(await DOCUMENTS.get(db, edit.id));
      const [text, at] = [edit.text ?? old.text, edit.at === undefined ? old.at : this.#stored(edit.at)];
      if (text === old.text && at === old.at) return old;
      return withoutVersion(await DOCUMENTS.put(db, { ...old, text, at, ...authorshipAfter(old, control) }));
    });
  }

  /** Resolves to what it removed. */
  remove(id: string): Promise<Annotation> {
    return this.#commit(async (db) => {
      const old = await DOCUMENTS.get(db, validate(ANNOTATION_INPUTS.remove, { id }, "annotation").id);
      await DOCUMENTS.remove(db, old.id);
      return withoutVersion(old);
    });
  }

  #stored(at: string): string {
    return isDate(at) ? at : new Date(readInstant(at, this.handle.info().timezone)).toISOString();
  }

  #commit<T>(write: (db: Connection) => Promise<T>): Promise<T> {
    return this.handle.using(({ store }) => store.catalog.commit(({ db }) => write(db)));
  }
}

function isShortlyBefore(at: string, now: string): boolean {
  const age = Date.parse(now) - Date.parse(at);
  return !isDate(at) && age >= 0 && age < RETRY_MS;
}

function withoutVersion({ version: _, ...annotation }: Annotation & Stored): Annotation {
  return annotation;
}
