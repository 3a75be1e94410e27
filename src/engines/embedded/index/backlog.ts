import { readEventNames } from "../../../store/catalog/vocabulary.ts";
import { type Contents, fieldKey } from "../scan/job.ts";
import type { View } from "../views/follower.ts";
import type { Base } from "./base.ts";
import { type IndexContext, PersonIndex } from "./person-index.ts";
import { keyCount } from "./read-values.ts";

/** Indexing so many events takes longer than counting one in SQL. */
const FAR = 10;
/** What giving a row its value of one property takes, as a share of indexing the row. */
const VALUE_SHARE = 0.25;

/** Whether the index of events, loaded or stored, has far more to do for a question than the question reads. */
export async function isFarBehind(
  index: PersonIndex | Base | undefined,
  view: View,
  { names, allNames, fields }: Contents,
  { views, foldRows }: IndexContext,
): Promise<boolean> {
  const bearable = FAR * Math.max(foldRows, view.names.eventsNamed(new Set(names)));
  if (!index || allNames || view.state.rowCount * (1 + VALUE_SHARE * fields.length) <= bearable) return false;

  const isLoaded = index instanceof PersonIndex;
  const [base, own] = isLoaded ? [index.base, index.names.copy()] : [index, index.names];
  const indexed = new Set(own.hasAll ? view.eventNames : own.list.filter((name) => name !== null));
  const imported = await views.readFor(view.state, ({ db }) => readEventNames(db, base.state.lastImport));
  const newRows = imported.reduce((sum, { name, events }) => sum + (indexed.has(name) ? events : 0), 0);

  const columns = isLoaded ? [...index.columns.values()] : base.columns;
  const values = [...new Set(fields.map(fieldKey))].reduce((sum, key) => {
    const column = columns.find(({ field }) => fieldKey(field) === key);
    return sum + Math.min(view.names.eventsNamed(indexed), column ? keyCount(column.pending) : Infinity);
  }, 0);
  return Math.max(newRows, isLoaded ? index.rowsBeingAdded : 0) + VALUE_SHARE * values > bearable;
}
