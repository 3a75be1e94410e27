import { numberIn } from "../../../model/values.ts";
import type { State } from "../../../store/catalog/state.ts";
import { readPropertyNames } from "../../readers/stored-names.ts";
import { Dictionary } from "../scan/dictionary.ts";
import { codesOf, type Field, fieldKey } from "../scan/job.ts";
import type { View } from "../views/follower.ts";
import type { Indexes } from "./indexes.ts";
import type { IndexContext, PersonIndex } from "./person-index.ts";

const MOST_PROPERTIES = 16;
/** Of all events, a property must be on this share. */
const COMMON_SHARE = 0.01;
/** A property that nobody has asked about gets this share of the room for texts. That leaves out ids and addresses. */
const TEXTS_SHARE = 1 / 16;

/** Indexes ahead of need, for a server: the events of every name, and the properties that most of them have. */
export class AheadOfNeed {
  readonly #indexes: Indexes;
  readonly #context: IndexContext;
  /** The properties that are not worth it. */
  readonly #passedOver = new Set<string>();
  #doneAt: State | undefined;

  constructor(indexes: Indexes, context: IndexContext) {
    this.#indexes = indexes;
    this.#context = context;
  }

  /** Live commits need nothing of it. Nor does a project so small that a question can index it in no time. */
  isDue({ rowCount, epoch, lastImport }: State): boolean {
    const [done, index, { foldRows }] = [this.#doneAt, this.#indexes.events, this.#context];
    if (rowCount <= foldRows) return false;
    if (!done || !index?.names.hasAll || done.epoch !== epoch || done.lastImport !== lastImport) return true;
    if ([...index.columns.values()].some(({ isComplete }) => !isComplete)) return true;
    return rowCount > 2 * done.rowCount || rowCount - index.state.rowCount > foldRows;
  }

  async run(signal?: AbortSignal): Promise<void> {
    const lease = await this.#indexes.lend({ events: { names: [], allNames: true, fields: [] } }, signal);
    lease.release();
    const [{ state }, index, { mostTextBytes }] = [lease.view, this.#indexes.events, this.#context];
    if (!index) return;
    const add = async (field: Field): Promise<void> => {
      signal?.throwIfAborted();
      const column = index.columns.get(fieldKey(field));
      if (column?.isComplete || (!column && (!index.hasRoomForColumn || this.#passedOver.has(field.property)))) return;
      const mostBytes = column?.usedAt ? mostTextBytes : TEXTS_SHARE * mostTextBytes;
      if (!(await this.#indexes.fill(index, field, mostBytes))) this.#passedOver.add(field.property);
    };
    for (const { field } of [...index.columns.values()].sort((a, b) => b.usedAt - a.usedAt)) await add(field);
    for (const property of await this.#commonProperties(lease.view)) {
      await add(codesOf({ property }));
      if (isNumeric(index, property)) await add({ property, holds: "numbers" });
    }
    this.#doneAt = state;
  }

  #commonProperties({ state, names: known }: View): Promise<string[]> {
    return this.#context.views.readFor(state, async ({ db }) => {
      const events = known.eventsNamed(known.events);
      const common = (await readPropertyNames(db, "property")).filter(({ uses }) => uses >= COMMON_SHARE * events);
      const names = common.map(({ name }) => name).filter((name) => !this.#passedOver.has(name));
      return names.slice(0, MOST_PROPERTIES);
    });
  }
}

/** Judged by the text in the middle of its dictionary. */
function isNumeric({ columns }: PersonIndex, property: string): boolean {
  const texts = columns.get(fieldKey(codesOf({ property })))?.texts;
  const dictionary = texts && new Dictionary(texts);
  return Boolean(dictionary?.size) && !Number.isNaN(numberIn(dictionary?.textAt(dictionary.size >>> 1) ?? ""));
}
