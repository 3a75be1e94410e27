import { FootfallError } from "../model/errors.ts";
import { quoted } from "../model/text.ts";

/** Takes one value of each metric. A missing operand or a division by zero gives `null`. */
export type Formula = (metrics: readonly (number | null)[]) => number | null;

type Term = (metrics: readonly (number | null)[]) => number;

const OPERATIONS: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => (b === 0 ? Number.NaN : a / b),
};

/** Compiles arithmetic over the metrics `A`, `B`, …: numbers, `+ - * /` and parentheses. */
export function compileFormula(text: string, metricCount: number, path: string): Formula {
  const tokens: string[] = text.match(/\d+(?:\.\d*)?|\.\d+|[A-Za-z]+|\S/gu) ?? [];
  let next = 0;

  const refuse = (expected: string): never => {
    const found = next < tokens.length ? quoted(tokens[next]) : "the end";
    throw new FootfallError("bad_formula", `Bad formula ${quoted(text)}: expected ${expected}, not ${found}.`, {
      path,
    });
  };
  const take = (...symbols: string[]): string | undefined =>
    symbols.includes(tokens[next]) ? tokens[next++] : undefined;
  const chain = (operand: () => Term, ...symbols: string[]): Term => {
    let term = operand();
    for (let symbol = take(...symbols); symbol; symbol = take(...symbols)) {
      const [left, operation, right] = [term, OPERATIONS[symbol], operand()];
      term = (metrics) => operation(left(metrics), right(metrics));
    }
    return term;
  };
  const sum = (): Term => chain(product, "+", "-");
  const product = (): Term => chain(factor, "*", "/");
  const factor = (): Term => {
    if (take("-")) {
      const inner = factor();
      return (metrics) => -inner(metrics);
    }
    if (take("(")) {
      const inner = sum();
      return take(")") ? inner : refuse('")"');
    }
    const token = tokens[next] ?? "";
    if (/\d/.test(token)) {
      next++;
      return () => Number(token);
    }
    const index = /^[a-z]$/i.test(token) ? token.toUpperCase().charCodeAt(0) - 65 : metricCount;
    if (index >= metricCount) refuse(`a number or a metric from A to ${metricLetter(metricCount - 1)}`);
    next++;
    return (metrics) => metrics[index] ?? Number.NaN;
  };

  const whole = sum();
  if (next < tokens.length) refuse("an operator");
  return (metrics) => {
    const value = whole(metrics);
    // Adding 0 turns -0 into 0.
    return Number.isFinite(value) ? value + 0 : null;
  };
}

export function metricLetter(index: number): string {
  return String.fromCharCode(65 + index);
}
