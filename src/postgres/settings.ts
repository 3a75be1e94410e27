import { canonicalZone, isTimeZone } from "../model/calendar.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../model/duration.ts";
import { quoted } from "../model/text.ts";
import { SQL_LIMITS } from "../query/sql.ts";
import { CATALOG_USER, CATALOG_VERSION } from "./queries/catalog.ts";
import { PostgresError } from "./wire/errors.ts";

const MOST_SETTINGS = 100;
const MOST_LENGTH = 1_000;
/** JDBC can make one for each query and release none, so the oldest are forgotten. */
const MOST_SAVEPOINTS = 100;

/** A client is told these on connecting, and whenever they change. The others' names are all in lower case. */
const REPORTED = [
  ...["application_name", "client_encoding", "DateStyle", "default_transaction_read_only", "in_hot_standby"],
  ...["integer_datetimes", "IntervalStyle", "is_superuser", "server_encoding", "server_version"],
  ...["session_authorization", "standard_conforming_strings", "TimeZone"],
];

/** Another value would change what a query or its result means. Each has the spellings that SET accepts. */
const FIXED: Readonly<Record<string, readonly [string, RegExp]>> = {
  array_nulls: ["on", /^(on|true)$/i],
  bytea_output: ["hex", /^hex$/i],
  client_encoding: ["UTF8", /^(utf-?8|unicode)$/i],
  datestyle: ["ISO, MDY", /^iso\b/i],
  intervalstyle: ["postgres", /^postgres$/i],
  role: ["none", /^none$/i],
  session_authorization: [CATALOG_USER, new RegExp(`^${CATALOG_USER}$`)],
  standard_conforming_strings: ["on", /^(on|true)$/i],
  transform_null_equals: ["off", /^(off|false)$/i],
};

/** SET accepts any value for these, and changes nothing. */
const FACTS: Readonly<Record<string, string>> = {
  default_transaction_isolation: "read committed",
  default_transaction_read_only: "on",
  in_hot_standby: "off",
  integer_datetimes: "on",
  is_superuser: "off",
  lc_collate: "C",
  max_identifier_length: "63",
  server_encoding: "UTF8",
  server_version: `${CATALOG_VERSION}.0`,
  server_version_num: `${CATALOG_VERSION}0000`,
  transaction_isolation: "read committed",
  transaction_read_only: "on",
  "version()": `PostgreSQL ${CATALOG_VERSION}.0 (Footfall)`,
  "current_schema()": "public",
  "current_user()": CATALOG_USER,
  "session_user()": CATALOG_USER,
};

const DEFAULTS = {
  application_name: "",
  extra_float_digits: "1",
  search_path: "public",
  statement_timeout: `${SQL_LIMITS.defaultSeconds}s`,
};

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: SECOND_MS, min: MINUTE_MS, h: HOUR_MS, d: DAY_MS };

interface Database {
  readonly name: string;
  readonly timezone: string;
}

interface Savepoint {
  readonly name: string;
  readonly values: ReadonlyMap<string, string>;
  readonly local: ReadonlyMap<string, string>;
}

/** One connection's settings. Only `statement_timeout` and `timezone` act. Others that would change a result are refused. */
export class Settings {
  readonly #database: Database;
  readonly #initial: ReadonlyMap<string, string>;
  readonly #told = new Map<string, string>();
  #values = new Map(Object.entries(DEFAULTS));
  /** Those of SET LOCAL. */
  #local = new Map<string, string>();
  #beforeTransaction: Map<string, string> | undefined;
  #savepoints: Savepoint[] = [];

  /** Drivers send their machine's time zone and encoding unasked, so those are passed over. They are told the real ones. */
  constructor(database: Database, startup: ReadonlyMap<string, string>) {
    this.#database = database;
    const options = (startup.get("options") ?? "").matchAll(/(?:-c ?|--)([\w.]+)=(\S*)/g);
    for (const [name, value] of startup) if (Object.hasOwn(DEFAULTS, name)) this.set(name, value);
    for (const [, name, value] of options) this.set(name.toLowerCase(), value);
    this.#initial = new Map(this.#values);
  }

  get timeoutSeconds(): number {
    return Number.parseFloat(this.show("statement_timeout").value);
  }

  /** Also gives the name as PostgreSQL spells it. */
  show(name: string): { name: string; value: string } {
    const chosen = this.#constant(name) ?? this.#local.get(name) ?? this.#values.get(name);
    const value = chosen ?? (name === "timezone" ? this.#database.timezone : undefined);
    if (value === undefined) throw new PostgresError("undefined_object", `There is no setting ${quoted(name)}.`);
    return { name: REPORTED.find((reported) => reported.toLowerCase() === name) ?? name, value };
  }

  set(name: string, value: string, isLocal = false): void {
    if (Object.hasOwn(FIXED, name) && !FIXED[name][1].test(value))
      throw new PostgresError("feature_not_supported", `The setting ${name} is always ${FIXED[name][0]} here.`);
    if (this.#constant(name) !== undefined) return;
    const values = isLocal ? this.#local : this.#values;
    if (name.length + value.length > MOST_LENGTH || (!values.has(name) && values.size >= MOST_SETTINGS))
      throw new PostgresError("program_limit_exceeded", "The settings are too many or too long.");
    if (!isLocal) this.#local.delete(name);
    if (name === "statement_timeout") values.set(name, `${timeoutSeconds(value)}s`);
    else values.set(name, name === "timezone" ? zoneNamed(value) : value);
  }

  /** With no name, resets them all. */
  reset(name?: string): void {
    for (const one of name === undefined ? [...this.#values.keys(), ...this.#local.keys()] : [name]) {
      const initial = this.#initial.get(one);
      this.#local.delete(one);
      if (initial === undefined) this.#values.delete(one);
      else this.#values.set(one, initial);
    }
  }

  begin(): void {
    this.#beforeTransaction ??= new Map(this.#values);
  }

  endTransaction(isCommitted: boolean): void {
    if (!isCommitted) this.#values = this.#beforeTransaction ?? this.#values;
    this.#beforeTransaction = undefined;
    this.#local.clear();
    this.#savepoints = [];
  }

  addSavepoint(name: string): void {
    if (name.length > MOST_LENGTH)
      throw new PostgresError("program_limit_exceeded", "The savepoint's name is too long.");
    const savepoint = { name, values: new Map(this.#values), local: new Map(this.#local) };
    if (this.#savepoints.push(savepoint) > MOST_SAVEPOINTS) this.#savepoints.shift();
  }

  releaseSavepoint(name: string): void {
    this.#savepoints.length = this.#placeOf(name);
  }

  rollBackTo(name: string): void {
    const place = this.#placeOf(name);
    const { values, local } = this.#savepoints[place];
    this.#savepoints.length = place + 1;
    this.#values = new Map(values);
    this.#local = new Map(local);
  }

  /** The reported settings whose values the client has yet to be told. */
  takeChanges(): { name: string; value: string }[] {
    const current = REPORTED.map((name) => this.show(name.toLowerCase()));
    const changes = current.filter(({ name, value }) => this.#told.get(name) !== value);
    for (const { name, value } of changes) this.#told.set(name, value);
    return changes;
  }

  #placeOf(name: string): number {
    const place = this.#savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (place < 0) throw new PostgresError("invalid_savepoint_specification", `There is no savepoint ${quoted(name)}.`);
    return place;
  }

  #constant(name: string): string | undefined {
    if (name === "current_database()" || name === "current_catalog()") return this.#database.name;
    if (Object.hasOwn(FIXED, name)) return FIXED[name][0];
    return Object.hasOwn(FACTS, name) ? FACTS[name] : undefined;
  }
}

/** Offsets are refused, since PostgreSQL reads their sign one way in quotes and the other way without. */
function zoneNamed(name: string): string {
  if (!/^[a-z]/i.test(name) || !isTimeZone(name))
    throw new PostgresError("invalid_parameter_value", `${quoted(name)} is no time zone. Name one, as in Asia/Tokyo.`);
  const canonical = canonicalZone(name);
  return canonical.toLowerCase() === name.toLowerCase() ? canonical : name;
}

/** 0, which is no limit in PostgreSQL, gives the most that any query may take. */
function timeoutSeconds(value: string): number {
  const [, count, unit = "ms"] = /^(\d+(?:\.\d+)?) ?(ms|s|min|h|d)?$/.exec(value.trim()) ?? [];
  if (count === undefined)
    throw new PostgresError("invalid_parameter_value", "Give statement_timeout in milliseconds, or as in '2min'.");
  const seconds = Math.round(Number(count) * UNIT_MS[unit]) / SECOND_MS;
  return Math.min(seconds || SQL_LIMITS.seconds, SQL_LIMITS.seconds);
}
