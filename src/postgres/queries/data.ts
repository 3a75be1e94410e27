import { counted } from "../../model/text.ts";
import { OPERATIONS } from "../../operations/table.ts";
import { SQL_LIMITS, type SqlBatch } from "../../query/sql.ts";
import { type Translation, translate } from "../language/dialect.ts";
import type { Token } from "../language/tokens.ts";
import { arrayOf } from "../types/arrays.ts";
import { dataRows, fieldsOf, typeFor, typeWithOid } from "../types/lookup.ts";
import { TEXT } from "../types/scalars.ts";
import { readWhole, utf8 } from "../wire/bytes.ts";
import { PostgresError } from "../wire/errors.ts";
import { type Binding, isBinary } from "../wire/requests.ts";
import type { Call, Description, OnRows, Query } from "./query.ts";

/** JDBC sends a date so, with no type. PostgreSQL reads it as that zone's midnight, and DuckDB not at all. */
const ZONED_DATE = /^(\d{4}-\d\d-\d\d) ([+-]\d\d(?::\d\d)?)$/;

/** A SELECT of the project's views. It has the access, audit, limits and sandbox of any other SQL. */
export class DataQuery implements Query {
  readonly #translation: Translation;
  /** The type of each parameter: as declared, or else as described, or else 0. */
  #oids: readonly number[];

  constructor(tokens: readonly Token[], oids: readonly number[]) {
    this.#translation = translate(tokens, oids);
    this.#oids = oids;
  }

  async describe({ context }: Call): Promise<Description> {
    const { columns, parameters } = await OPERATIONS.describeSql.perform({ query: this.#translation.query }, context);
    const found = new Map(parameters.map(({ name, type }) => [name, typeFor(type).oid]));
    this.#oids = this.#oids.map((oid, i) => oid || (found.get(String(i + 1)) ?? TEXT.oid));
    return { oids: this.#oids, fields: fieldsOf(columns) };
  }

  async run(binding: Binding, call: Call, onRows: OnRows): Promise<void> {
    const isBinaryAt = (i: number): boolean => isBinary(binding.binaryValues, i);
    const needsType = (value: Buffer | null, i: number): boolean =>
      value !== null && !this.#oids[i] && (isBinaryAt(i) || ZONED_DATE.test(`${value}`));
    if (binding.values.some(needsType)) await this.describe(call);
    const given = binding.values.map((value, i) => value && this.#read(value, i, isBinaryAt(i)));
    const request = {
      query: this.#translation.query,
      parameters: [...given, ...this.#translation.added],
      limit: SQL_LIMITS.rows,
      timeoutSeconds: call.timeoutSeconds,
    };
    const send = (batch: SqlBatch): void => onRows(fieldsOf(batch.columns), dataRows(batch, binding.binaryColumns));
    const { columns, truncated } = await OPERATIONS.sql.perform(request, { ...call.context, onRows: send });
    // Not a notice, which a BI tool would hide while it drew a part as the whole.
    if (truncated) {
      const message = `The result has over ${counted(SQL_LIMITS.rows, "row")}. Group it, filter it or add a LIMIT.`;
      throw new PostgresError("program_limit_exceeded", message);
    }
    send({ columns, rows: [] });
  }

  #read(value: Buffer, index: number, isBinaryValue: boolean): string {
    const oid = this.#oids[index];
    const type = typeWithOid(oid);
    if (isBinaryValue) {
      if (type) return readWhole(value, type.readBinary);
      throw new PostgresError("feature_not_supported", `Send $${index + 1} as text: its type, ${oid}, is not known.`);
    }
    const text = utf8(value);
    if (this.#translation.arrays.has(index) && !type?.cast) return arrayOf(TEXT).readText(text);
    if (!type?.cast) return text;
    return type.readText(/^(date|timestamp)/.test(type.cast) ? text.replace(ZONED_DATE, "$1 00:00:00$2") : text);
  }
}
