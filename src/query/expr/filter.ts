import * as z from "zod";
import { foldCase } from "../../model/text.ts";
import { numberIn, plainText, type Scalar } from "../../model/values.ts";
import { QUESTION_LIMITS } from "../limits.ts";
import { dimensionFields, dimensionLabel } from "./dimension.ts";

const RANGE_OPS = ["gt", "gte", "lt", "lte"] as const;
const opSchema = z.enum(["eq", "neq", "in", "notIn", ...RANGE_OPS, "contains", "set", "notSet"]);
type Op = z.output<typeof opSchema>;
type RangeOp = (typeof RANGE_OPS)[number];

const OPS: Record<Op, { readonly takes: "nothing" | "value" | "list"; readonly label: string }> = {
  eq: { takes: "value", label: "=" },
  neq: { takes: "value", label: "≠" },
  in: { takes: "list", label: "in" },
  notIn: { takes: "list", label: "not in" },
  gt: { takes: "value", label: ">" },
  gte: { takes: "value", label: "≥" },
  lt: { takes: "value", label: "<" },
  lte: { takes: "value", label: "≤" },
  contains: { takes: "value", label: "contains" },
  set: { takes: "nothing", label: "is set" },
  notSet: { takes: "nothing", label: "is not set" },
};

/** Each passes exactly what its opposite fails, so no engine needs a rule for it. */
const OPPOSITES = { neq: "eq", notIn: "in", notSet: "set" } as const;

const scalar = z.union([z.string(), z.number(), z.boolean()]);

export const filterSchema = z
  .strictObject({
    ...dimensionFields,
    op: opSchema.describe("How to compare it."),
    value: z
      .union([...scalar.options, z.array(scalar)])
      .optional()
      .describe("What to compare it with: a list for `in` and `notIn`, and nothing for `set` and `notSet`."),
  })
  .superRefine(({ op, value }, context) => {
    const message = valueProblem(op, value);
    if (message) context.addIssue({ code: "custom", message, path: ["value"] });
  });

export const filtersSchema = z.array(filterSchema).max(QUESTION_LIMITS.filters).default([]);

function valueProblem(op: Op, value: Scalar | Scalar[] | undefined): string | undefined {
  const { takes } = OPS[op];
  if (takes === "nothing") return value === undefined ? undefined : `${op} takes no value.`;
  if (takes === "list") return Array.isArray(value) ? undefined : `${op} takes a list of values.`;
  if (value === undefined || Array.isArray(value)) return `${op} takes one value.`;
  return isRangeOp(op) && Number.isNaN(numberIn(plainText(value))) ? `${op} takes a number.` : undefined;
}

export type PropertyFilter = z.output<typeof filterSchema>;

/** A tree, to be read only through `foldFilter`. */
export type Filter = PropertyFilter | { readonly all: readonly Filter[] };

/** A leaf of the tree, as the engines get it. It fails where its dimension is unset. */
export type Test = PropertyFilter & { readonly op: Exclude<Op, keyof typeof OPPOSITES> };

/** What each sort of node becomes: SQL, a reader of rows, a list. */
interface FilterFold<T> {
  test(test: Test): T;
  all(parts: T[]): T;
  not(part: T): T;
}

export function foldFilter<T>(filter: Filter, fold: FilterFold<T>): T {
  if ("all" in filter) return fold.all(filter.all.map((part) => foldFilter(part, fold)));
  const op = OPPOSITES[filter.op as keyof typeof OPPOSITES];
  return op ? fold.not(fold.test({ ...filter, op })) : fold.test(filter as Test);
}

export function testsIn(filter: Filter): Test[] {
  return foldFilter<Test[]>(filter, { test: (test) => [test], all: (parts) => parts.flat(), not: (part) => part });
}

/** The tests that every event passes if it passes the filter. */
export function requiredTests(filter: Filter): Test[] {
  return foldFilter<Test[]>(filter, { test: (test) => [test], all: (parts) => parts.flat(), not: () => [] });
}

/** The parts of a filter that must all pass. */
export function conjunctsOf(filter: Filter): PropertyFilter[] {
  return "all" in filter ? filter.all.flatMap(conjunctsOf) : [filter];
}

export function isRangeOp(op: Op): op is RangeOp {
  return RANGE_OPS.some((one) => one === op);
}

export function filterLabel(filter: PropertyFilter): string {
  const value = filter.value === undefined ? "" : ` ${[filter.value].flat().join(", ")}`;
  return `${dimensionLabel(filter)} ${OPS[filter.op].label}${value}`;
}

/** The plain texts that a test compares with. */
export function textsOf({ value = [] }: Test): string[] {
  return [value].flat().map(plainText);
}

/** NaN, which stands for whatever is not a number, never passes. */
const NUMBER_TESTS: Record<RangeOp, (bound: number) => (number: number) => boolean> = {
  gt: (bound) => (number) => number > bound,
  gte: (bound) => (number) => number >= bound,
  lt: (bound) => (number) => number < bound,
  lte: (bound) => (number) => number <= bound,
};

/** For a range operator. */
export function numberTest({ op, value }: Test): (number: number) => boolean {
  return NUMBER_TESTS[op as RangeOp](Number(value));
}

type TextTest = (text: string) => boolean;

function isAmong(test: Test): TextTest {
  const wanted = new Set(textsOf(test));
  return (text) => wanted.has(text);
}

function isInRange(test: Test): TextTest {
  const passes = numberTest(test);
  return (text) => passes(numberIn(text));
}

function contains(test: Test): TextTest {
  const part = foldCase(textsOf(test)[0]);
  return (text) => foldCase(text).includes(part);
}

const TEXT_TESTS: Record<Exclude<Test["op"], "set">, (test: Test) => TextTest> = {
  ...{ eq: isAmong, in: isAmong, contains },
  ...{ gt: isInRange, gte: isInRange, lt: isInRange, lte: isInRange },
};

/** Tests a value that is set, by its plain text. A list passes if any element does. */
export function valueTest(test: Test): (text: string, isList: boolean) => boolean {
  if (test.op === "set") return () => true;
  const passes = TEXT_TESTS[test.op](test);
  return (text, isList) => (isList ? (JSON.parse(text) as Scalar[]).map(plainText).some(passes) : passes(text));
}
