import { looseName, onlyAlike, quoted } from "../../model/text.ts";
import type { Connection } from "../../store/database.ts";
import { readPropertyNames } from "../../store/vocabulary.ts";

type Kind = "property" | "trait";

/** `AMOUNT` in one file's header is the `amount` of another's, so a column takes the spelling that the project has. */
export class Spellings {
  readonly #db: Connection;
  readonly #known = new Map<Kind, Set<string>>();

  constructor(db: Connection) {
    this.#db = db;
  }

  /** Columns of one table that are alike, such as `Plan` and `plan`, stay as they are. */
  async respell<T>(
    columns: ReadonlyMap<string, T>,
    kind: Kind,
    warn: (message: string) => void,
  ): Promise<Map<string, T>> {
    const known = this.#known.get(kind) ?? new Set((await readPropertyNames(this.#db, kind)).map(({ name }) => name));
    this.#known.set(kind, known);
    const own = [...columns.keys()].map(looseName);
    const respelled = new Map<string, T>();
    for (const [name, column] of columns) {
      const isAlone = own.indexOf(looseName(name)) === own.lastIndexOf(looseName(name));
      const spelling = (isAlone && !known.has(name) && onlyAlike(name, known)) || name;
      if (spelling !== name)
        warn(`The column ${quoted(name)} is stored as ${quoted(spelling)}, as the project spells it.`);
      respelled.set(spelling, column);
    }
    for (const name of respelled.keys()) known.add(name);
    return respelled;
  }
}
