import { arrayOf } from "../types/arrays.ts";
import { typeWithOid } from "../types/lookup.ts";
import { NUMERIC, TEXT } from "../types/scalars.ts";
import { PostgresError } from "../wire/errors.ts";
import { withLikeEscapes } from "./like-escapes.ts";
import { bindQuotedNumbers } from "./quoted-numbers.ts";
import { withResultNames } from "./result-names.ts";
import { strftimeFormat } from "./time-patterns.ts";
import {
  endOfCall,
  endOfType,
  is,
  nameIn,
  quoteString,
  render,
  some,
  splitAt,
  stringIn,
  type Token,
  verbatim,
} from "./tokens.ts";

// Respells a SELECT where DuckDB would give it another meaning than PostgreSQL does. docs/analyse/bi-tools.md lists how.

export interface Translation {
  readonly query: string;
  /** The parameters that stand where an array must, from 0. */
  readonly arrays: ReadonlySet<number>;
  /** The values of the parameters that were added after the statement's own. */
  readonly added: readonly string[];
}

interface Statement {
  /** The declared type of each parameter. */
  readonly oids: readonly number[];
  readonly divides: boolean;
  readonly arrays: Set<number>;
}

/** A token among its siblings, whose groups are respelled already. */
interface Place {
  readonly tokens: readonly Token[];
  readonly at: number;
  /** The token before the brackets that it is in, such as `cast`. */
  readonly caller: Token | undefined;
}

/** The SQL that replaces the tokens from the place up to `end`, or else the one token. */
type Rule = (place: Place, statement: Statement) => { sql: string; end?: number } | undefined;

export function translate(written: readonly Token[], oids: readonly number[]): Translation {
  const { tokens, values: added } = bindQuotedNumbers(written, oids.length);
  const divides = some(tokens, (siblings, at) => is(siblings[at], "/"));
  const arrays = new Set<number>();
  return { query: render(respell(tokens, undefined, { oids, divides, arrays })).trim(), arrays, added };
}

function respell(written: readonly Token[], caller: Token | undefined, statement: Statement): Token[] {
  const isSchema = (at: number): boolean => is(written[at], "pg_catalog") && is(written[at + 1], ".");
  const plain = written.flatMap((token, at) => {
    if (isSchema(at) || isSchema(at - 1)) return [];
    return isSchema(at - 2) ? { ...token, space: " " } : token;
  });
  const tokens = withLikeEscapes(withResultNames(plain)).map((token, at, all) =>
    token.kind === "group" ? { ...token, items: respell(token.items, all[at - 1], statement) } : token,
  );
  const respelled: Token[] = [];
  for (let at = 0; at < tokens.length; ) {
    let change: ReturnType<Rule>;
    for (const rule of RULES) change ??= rule({ tokens, at, caller }, statement);
    respelled.push(change ? verbatim(change.sql) : tokens[at]);
    at = change?.end ?? at + 1;
  }
  return respelled;
}

/** DuckDB's `//` drops the remainder of integers only, as PostgreSQL's `/` does. */
const division: Rule = ({ tokens, at }) => (is(tokens[at], "/") ? { sql: "// " } : undefined);

/** PostgreSQL's sum of counts is a `numeric`, which keeps its fraction when it is divided. */
const dividedSum: Rule = ({ tokens, at }, { divides }) => {
  if (!divides || !isCall(tokens, at, "sum")) return undefined;
  const end = endOfCall(tokens, at);
  return { sql: `(${render(tokens.slice(at, end))} * 1.0)`, end };
};

/** PostgreSQL never rounds to an integer type, so a quotient of the result keeps its fraction. */
const dividedRounding: Rule = ({ tokens, at }, { divides }) => {
  if (!divides || !isCall(tokens, at, "round", "trunc")) return undefined;
  const [value, ...more] = splitAt(tokens[at + 1].items, ",");
  return { sql: `${tokens[at].text}(${[`(${render(value)}) * 1.0`, ...more.map(render)].join(",")})`, end: at + 2 };
};

const nullOrder: Rule = ({ tokens, at }) => {
  const isOrder = at > 0 && is(tokens[at], "desc") && !is(tokens[at - 1], "as", ".");
  return isOrder && !is(tokens[at + 1], "nulls") ? { sql: "desc nulls first" } : undefined;
};

/** DuckDB's `float` has 4 bytes, and its `numeric` has 3 decimals. */
const TYPES = new Map([
  ...["float", "numeric", "decimal", "dec"].map((name) => [name, "double"] as const),
  ["jsonb", "json"],
  ["name", "varchar"],
]);

const typeName: Rule = ({ tokens, at, caller }) => {
  const isCast = is(tokens[at - 1], "::") || (is(tokens[at - 1], "as") && is(caller, "cast", "try_cast"));
  // As in `numeric '0.0001'`.
  const isType = isCast || tokens[at + 1]?.kind === "string";
  const sql = isType && !is(tokens[at + 1], "(") ? TYPES.get(nameIn(tokens[at]) ?? "") : undefined;
  return sql === undefined ? undefined : { sql };
};

const parameter: Rule = (place, { oids, arrays }) => {
  const { kind, text } = place.tokens[place.at];
  if (kind !== "parameter") return undefined;
  const index = Number(text.slice(1)) - 1;
  const isArray = standsForArray(place);
  if (isArray) arrays.add(index);
  const isCast = isCastAt(place);
  // On its way to a decimal, a `numeric` must not pass through a double.
  const declared = isCast && oids[index] === NUMERIC.oid ? undefined : typeWithOid(oids[index])?.cast;
  const cast = declared ?? (isArray && !isCast ? "varchar[]" : undefined);
  return cast === undefined ? undefined : { sql: `cast(${text} as ${cast})` };
};

const arrayLiteral: Rule = (place) => {
  const text = stringIn(place.tokens[place.at]);
  if (!text?.startsWith("{") || !standsForArray(place)) return undefined;
  return { sql: `cast(${quoteString(arrayOf(TEXT).readText(text))} as varchar[])` };
};

function isCastAt({ tokens, at, caller }: Place): boolean {
  return is(tokens[at + 1], "::") || (at === 0 && is(caller, "cast") && is(tokens[1], "as"));
}

function standsForArray(place: Place): boolean {
  const { tokens, at, caller } = place;
  if (tokens.length === 1) return is(caller, "any", "all", "some", "unnest");
  return isCastAt(place) && is(tokens[endOfType(tokens, at + 2) - 1], "[");
}

/** PostgreSQL's parts of a time are no integers, and its seconds have their fraction. */
const timePart: Rule = ({ tokens, at }) => {
  if (!isCall(tokens, at, "extract", "date_part")) return undefined;
  const [first, , ...time] = tokens[at + 1].items;
  const part = (nameIn(first) ?? stringIn(first) ?? "").toLowerCase();
  const micros = /^(s|secs?|seconds?)$/.test(part) ? "1e6" : /^(ms|milliseconds?)$/.test(part) && "1e3";
  const sql = micros
    ? `(date_part('microsecond', ${render(time)}) / ${micros})`
    : `cast(${render(tokens.slice(at, at + 2))} as double)`;
  return { sql, end: at + 2 };
};

const formattedTime: Rule = ({ tokens, at }) => {
  if (!isCall(tokens, at, "to_char", "to_date", "to_timestamp")) return undefined;
  const [value, second, ...more] = splitAt(tokens[at + 1].items, ",");
  const format = second?.length === 1 && more.length === 0 ? stringIn(second[0]) : undefined;
  if (format === undefined) return undefined;
  const both = `${render(value)}, ${quoteString(strftimeFormat(format))}`;
  const type = is(tokens[at], "to_date") ? "date" : "timestamptz";
  return { sql: is(tokens[at], "to_char") ? `strftime(${both})` : `cast(strptime(${both}) as ${type})`, end: at + 2 };
};

const trim: Rule = ({ tokens, at }) => (isCall(tokens, at, "btrim") ? { sql: "trim" } : undefined);

/** DuckDB would read the pattern as a regular expression, and match other rows. */
const similarTo: Rule = ({ tokens, at }) => {
  if (!is(tokens[at], "similar") || !is(tokens[at + 1], "to")) return undefined;
  throw new PostgresError(
    "feature_not_supported",
    "SIMILAR TO is not available. Use LIKE, or ~ with a regular expression.",
  );
};

const RULES = [
  ...[division, dividedSum, dividedRounding, nullOrder, typeName, parameter, arrayLiteral],
  ...[timePart, formattedTime, trim, similarTo],
];

function isCall(tokens: readonly Token[], at: number, ...names: readonly string[]): boolean {
  return is(tokens[at], ...names) && is(tokens[at + 1], "(") && !is(tokens[at - 1], ".");
}
