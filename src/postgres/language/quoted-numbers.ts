import { is, nameIn, stringIn, type Token } from "./tokens.ts";

// DuckDB rounds a number in quotes to fit what it is compared with, so `1 = '1.4'` would be true. It stays text beside
// text, so the quotes cannot simply go. A parameter is not rounded, and takes the type of its place.

const FRACTION = /^[+-]?(?:\d*\.\d+(?:e[+-]?\d+)?|\d+e-\d+)$/i;
const SIGNS = ["=", "<", ">", "!"];
const BEFORE_OPERAND = [...SIGNS, "between", "and", "from", "when"];
const BETWEEN_OPERANDS = [...BEFORE_OPERAND, "in", "not", "is", "distinct"];
/** Any other word before a string is its type, as in `numeric '1.4'`. */
const BEFORE_CONDITION = ["select", "where", "having", "on", "when", "and", "or", "not"];

/** Turns each compared fraction in quotes into a parameter, numbered after the statement's `own`. */
export function bindQuotedNumbers(written: readonly Token[], own: number): { tokens: Token[]; values: string[] } {
  const values: string[] = [];
  // A repeated comparison must keep its parameter, for GROUP BY to match it. One of another type must have its own.
  const numbers = new Map<string, number>();

  const bind = (tokens: readonly Token[], listOperand?: string): Token[] =>
    tokens.map((token, at) => {
      if (token.kind === "group") {
        const operand = is(tokens[at - 1], "in") ? operandFrom(tokens, at, -1) : undefined;
        return { ...token, items: bind(token.items, operand) };
      }
      const value = stringIn(token) ?? "";
      if (!FRACTION.test(value) || is(tokens[at + 1], "::")) return token;
      const operand = comparedWith(tokens, at) ?? (at === 0 || is(tokens[at - 1], ",") ? listOperand : undefined);
      if (operand === undefined) return token;
      const key = `${value} ${operand}`;
      if (!numbers.has(key)) numbers.set(key, own + values.push(value));
      return { ...token, kind: "parameter", text: `$${numbers.get(key)}`, space: " " };
    });
  return { tokens: bind(written), values };
}

function comparedWith(tokens: readonly Token[], at: number): string | undefined {
  const isUntyped = at === 0 || tokens[at - 1].kind === "symbol" || is(tokens[at - 1], ...BEFORE_CONDITION);
  if (isUntyped && is(tokens[at + 1], ...SIGNS)) return operandFrom(tokens, at, 1);
  return is(tokens[at - 1], ...BEFORE_OPERAND) ? operandFrom(tokens, at, -1) : undefined;
}

/** A label for the nearest operand in that direction: `v` for `t.v`, and `sum v` for `sum(t.v)`. */
function operandFrom(tokens: readonly Token[], from: number, step: 1 | -1): string {
  let at = from + step;
  while (is(tokens[at], ...BETWEEN_OPERANDS)) at += step;
  const parts = is(tokens[at], "(") ? [tokens[at - 1], tokens[at].items.at(-1)] : [tokens[at]];
  return parts.map(nameIn).join(" ");
}
