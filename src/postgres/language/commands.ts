import { VIEW_NAMES } from "../../query/sql.ts";
import { PostgresError } from "../wire/errors.ts";
import { is, nameIn, some, splitAt, stringIn, type Token } from "./tokens.ts";

/** A SELECT of the project's views, or of PostgreSQL's catalogs. */
export interface Select {
  readonly kind: "data" | "catalog";
  readonly tokens: readonly Token[];
}

/** A statement that gives no rows. Where a `name` is left out, it means all. */
export type Action =
  | { readonly kind: "empty" | "begin" | "commit" | "rollback" | "discardAll" }
  | { readonly kind: "savepoint" | "release" | "rollbackTo"; readonly name: string }
  | { readonly kind: "ignored"; readonly tag: string }
  | { readonly kind: "set"; readonly name: string; readonly value?: string; readonly isLocal: boolean }
  | { readonly kind: "reset" | "deallocate" | "close"; readonly name?: string }
  | { readonly kind: "declare"; readonly name: string; readonly isHeld: boolean; readonly select: Select };

export interface Fetch {
  readonly kind: "fetch";
  readonly name: string;
  readonly rows: number;
}

/** One row of what the connection itself knows: each column is a setting, or a function such as `version`. */
export interface Show {
  readonly kind: "show";
  readonly tag: "SHOW" | "SELECT";
  readonly columns: readonly { readonly setting: string; readonly name?: string }[];
}

export type Command = Select | Action | Fetch | Show;

const SELECTS = "( select with values table from describe summarize pivot unpivot".split(" ");
const WRITES =
  "insert update delete merge truncate create alter drop grant revoke comment refresh reindex vacuum analyze cluster lock".split(
    " ",
  );
const SPELLED_OUT = new Map([
  ["time zone", "timezone"],
  ["transaction isolation level", "transaction_isolation"],
  ["session authorization", "session_authorization"],
  ["names", "client_encoding"],
  ["schema", "search_path"],
]);

/** Functions whose answers drivers ask for on connecting. `Settings` has them under these names. */
const SESSION_FUNCTIONS = "version current_schema current_database current_catalog current_user session_user".split(
  " ",
);
const CATALOG_NAME =
  /^(_?pg_\w+|information_schema|(to_)?reg(class|type|proc|namespace|role)|has_\w+_privilege|(obj|col|shobj)_description|current_(schemas|setting|role)|set_config|format_type|txid_current|inet_server_\w+)$/;

export function commandOf(tokens: readonly Token[]): Command {
  const [first, ...rest] = tokens;
  if (!first) return { kind: "empty" };
  if (is(first, ...SELECTS)) return sessionSelect(tokens) ?? selectOf(tokens);
  if (is(first, ...WRITES)) {
    const message = `Cannot run ${first.text.toUpperCase()}: this connection is read-only.`;
    throw new PostgresError("read_only_sql_transaction", message);
  }
  const command = otherCommand(first.text, rest);
  if (command) return command;
  const message = `This form of ${first.text.slice(0, 30).toUpperCase()} is not available. Send a SELECT.`;
  throw new PostgresError("feature_not_supported", message);
}

function otherCommand(verb: string, rest: readonly Token[]): Command | undefined {
  const name = is(rest.at(-1), "all") ? undefined : nameIn(rest.at(-1));
  switch (verb) {
    case "begin":
    case "start":
      return { kind: "begin" };
    case "commit":
    case "end":
      return { kind: "commit" };
    case "rollback":
    case "abort":
      if (!rest.some((token) => is(token, "to"))) return { kind: "rollback" };
      return name === undefined ? undefined : { kind: "rollbackTo", name };
    case "savepoint":
    case "release":
      return name === undefined ? undefined : { kind: verb, name };
    case "unlisten":
      return { kind: "ignored", tag: "UNLISTEN" };
    case "discard":
      return is(rest[0], "all") ? { kind: "discardAll" } : { kind: "ignored", tag: "DISCARD" };
    case "deallocate":
    case "close":
      return rest.length > 0 ? { kind: verb, name } : undefined;
    case "reset":
      return { kind: "reset", name: is(rest[0], "all") ? undefined : settingName(rest) };
    case "show":
      return { kind: "show", tag: "SHOW", columns: [{ setting: settingName(rest) }] };
    case "set":
      return setCommand(rest);
    case "declare":
      return declareCommand(rest);
    case "fetch":
      return fetchCommand(rest);
  }
  return undefined;
}

/** One that names a view is never the catalogs' to answer, since their tables of those names are empty. */
function selectOf(tokens: readonly Token[]): Select {
  const isCatalog = some(tokens, namesCatalog) && !some(tokens, namesView);
  return { kind: isCatalog ? "catalog" : "data", tokens };
}

function namesCatalog(tokens: readonly Token[], at: number): boolean {
  const name = nameIn(tokens[at]) ?? "";
  if (name === "version") return is(tokens[at + 1], "(");
  return SESSION_FUNCTIONS.includes(name) || (CATALOG_NAME.test(name) && !is(tokens[at - 1], "as"));
}

function namesView(tokens: readonly Token[], at: number): boolean {
  const isView = VIEW_NAMES.some((view) => view === nameIn(tokens[at]));
  return isView && (is(tokens[at - 1], ".") ? nameIn(tokens[at - 2]) === "public" : !is(tokens[at - 1], "as"));
}

function sessionSelect([first, ...list]: readonly Token[]): Show | undefined {
  if (!is(first, "select")) return undefined;
  const columns = splitAt(list, ",").map((item) => {
    const [written, alias, ...more] = splitAt(item, "as");
    const call = is(written[0], "pg_catalog") && is(written[1], ".") ? written.slice(2) : written;
    const hasNoArguments = call.length === 1 || (call.length === 2 && is(call[1], "(") && call[1].items.length === 0);
    const isNamed = !alias || (alias.length === 1 && more.length === 0 && nameIn(alias[0]) !== undefined);
    if (!hasNoArguments || !isNamed || !is(call[0], ...SESSION_FUNCTIONS)) return undefined;
    return { setting: `${call[0].text}()`, name: nameIn(alias?.[0]) ?? call[0].text };
  });
  return columns.every((column) => column !== undefined) ? { kind: "show", tag: "SELECT", columns } : undefined;
}

function settingName(tokens: readonly Token[]): string {
  const words = tokens.map((token) => nameIn(token)?.toLowerCase() ?? token.text);
  return SPELLED_OUT.get(words.join(" ")) ?? words.join("");
}

function setCommand(written: readonly Token[]): Command | undefined {
  const isLocal = is(written[0], "local");
  const hasScope = isLocal || (is(written[0], "session") && !is(written[1], "authorization"));
  const tokens = written.slice(hasScope ? 1 : 0);
  // Every transaction is read-only, and each of its statements sees a snapshot of its own.
  if (is(tokens[0], "transaction", "characteristics", "constraints")) return { kind: "ignored", tag: "SET" };
  const sign = tokens.findIndex((token) => is(token, "=", "to"));
  const nameEnd = sign >= 0 ? sign : is(tokens[0], "time", "session") ? 2 : 1;
  const values = tokens.slice(sign >= 0 ? sign + 1 : nameEnd);
  if (nameEnd === 0 || values.length === 0) return undefined;
  const texts = values.map((token) => (is(token, ",") ? ", " : (stringIn(token) ?? nameIn(token) ?? token.text)));
  const value = is(values[0], "default", "local") ? undefined : texts.join("");
  return { kind: "set", name: settingName(tokens.slice(0, nameEnd)), value, isLocal };
}

function declareCommand(tokens: readonly Token[]): Command | undefined {
  const name = nameIn(tokens[0]);
  const start = tokens.findIndex((token) => is(token, "for")) + 1;
  const options = tokens.slice(1, start).map(({ text }) => text);
  if (name === undefined || !options.includes("cursor") || options.includes("binary")) return undefined;
  if (!is(tokens[start], ...SELECTS)) return undefined;
  return { kind: "declare", name, isHeld: options.includes("with"), select: selectOf(tokens.slice(start)) };
}

function fetchCommand(tokens: readonly Token[]): Command | undefined {
  const name = nameIn(tokens.at(-1));
  const amount = tokens.slice(0, -1).filter((token) => !is(token, "forward", "next", "from", "in"));
  const count = amount.map(({ text }) => text).join(" ") || "1";
  if (name === undefined || !/^(all|[1-9]\d*)$/.test(count)) return undefined;
  return { kind: "fetch", name, rows: count === "all" ? Number.POSITIVE_INFINITY : Number(count) };
}
