import type { z } from "zod";
import { FootfallError } from "./errors.ts";
import { counted, quoted, suggestion } from "./text.ts";
import { isRecord } from "./values.ts";

type Issue = z.core.$ZodIssue;

/** Some schemas refer to themselves, and far deeper input would overflow the stack. */
const MOST_NESTING = 100;

/** Parses `input`, or throws a `FootfallError` that names the field at fault. `subject` is what the input is. */
export function validate<Schema extends z.ZodType>(schema: Schema, input: unknown, subject: string): z.output<Schema> {
  if (nestsTooDeep(input, 0))
    throw new FootfallError("too_deep", complaint(subject, "", `it nests over ${MOST_NESTING} deep.`));
  const result = schema.safeParse(input, { error: messageFor });
  if (result.success) return result.data;
  const issue = mostTelling(result.error.issues);
  const isUnknown = issue.code === "unrecognized_keys";
  const path = pathText(isUnknown ? [...issue.path, issue.keys[0]] : issue.path);
  const message = complaint(subject, pathText(issue.path), issue.message);
  throw new FootfallError(isUnknown ? "unknown_field" : "invalid_field", message, path === "" ? {} : { path });
}

function nestsTooDeep(value: unknown, depth: number): boolean {
  if (!Array.isArray(value) && !(isRecord(value) && Object.getPrototypeOf(value) === Object.prototype)) return false;
  return depth === MOST_NESTING || Object.values(value).some((inner) => nestsTooDeep(inner, depth + 1));
}

function complaint(subject: string, place: string, problem: string): string {
  return `Bad ${subject}${place && ` at ${place}`}: ${problem}`;
}

/** Parses a message from `validate`, so that a form can show the problem at its field. `undefined` for any other. */
export function readComplaint(message: string): { place: string; problem: string } | undefined {
  const [, place = "", problem] = /^Bad [a-z ]+?(?: at (.+?))?: (.+)$/s.exec(message) ?? [];
  return problem === undefined ? undefined : { place, problem };
}

function messageFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys((issue.inst as z.ZodObject).shape);
    return `unknown field ${quoted(issue.keys[0])}.${suggestion(issue.keys[0], known) || ` Expected: ${known.join(", ")}.`}`;
  }
  if (issue.code === "invalid_type") {
    return issue.input === undefined ? "it is required." : `expected ${issue.expected}, not ${shown(issue.input)}.`;
  }
  if (issue.code === "invalid_value") {
    return `expected one of ${issue.values.join(", ")}, not ${shown(issue.input)}.`;
  }
  if (issue.code === "too_small" || issue.code === "too_big") return outOfBounds(issue);
  return undefined;
}

function outOfBounds(issue: z.core.$ZodRawIssue<z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig>): string {
  const isLow = issue.code === "too_small";
  const bound = Number(isLow ? issue.minimum : issue.maximum);
  const unit = { string: "character", array: "item" }[issue.origin as string];
  if (unit && isLow && bound === 1) return "it is empty.";
  if (unit) return `${isLow ? "it needs at least" : "the limit is"} ${counted(bound, unit)}.`;
  const [inclusive, exclusive] = isLow ? ["at least", "over"] : ["at most", "under"];
  return `it must be ${issue.inclusive ? inclusive : exclusive} ${bound}.`;
}

function shown(input: unknown): string {
  if (typeof input === "string") return quoted(input);
  if (typeof input !== "object" || input === null) return input === undefined ? "nothing" : String(input);
  return Array.isArray(input) ? "a list" : "an object";
}

/**
 * Picks the issue to report. A misspelt field also shows as a missing one, so unknown fields come first. Of a union,
 * only the branch for the input's own type is useful, and of several the one that knows most of its fields.
 */
function mostTelling(issues: readonly Issue[]): Issue {
  const inner = issues.map((issue) => {
    if (issue.code !== "invalid_union" || issue.errors.length === 0) return issue;
    const fits = (branch: Issue[]): boolean =>
      branch.some(({ code, path }) => code !== "invalid_type" || path.length > 0);
    const fitting = issue.errors.filter(fits).sort((a, b) => unknownFields(a) - unknownFields(b));
    const nested = mostTelling(fitting[0] ?? issue.errors[0]);
    return { ...nested, path: [...issue.path, ...nested.path] };
  });
  return inner.find(({ code }) => code === "unrecognized_keys") ?? inner[0];
}

function unknownFields(issues: readonly Issue[]): number {
  return issues.flatMap((issue) => (issue.code === "unrecognized_keys" && issue.path.length === 0 ? issue.keys : []))
    .length;
}

function pathText(path: readonly PropertyKey[]): string {
  return path
    .map((part) => (typeof part === "number" ? `[${part}]` : `.${String(part)}`))
    .join("")
    .replace(/^\./, "");
}

/** For what a schema cannot check. */
export function refuseField(path: string, problem: string): never {
  throw new FootfallError("invalid_field", complaint("question", path, problem), { path });
}
