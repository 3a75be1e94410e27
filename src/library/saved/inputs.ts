import * as z from "zod";
import { kindOf } from "../../query/ask.ts";
import { type Report, reportSchema } from "../../query/report.ts";
import { nodesIn } from "../../query/rewrite.ts";
import { Timeframe } from "../../query/timeframe.ts";
import { SAVED_LIMITS } from "./limits.ts";

const { nameLength, reportBytes } = SAVED_LIMITS;

const id = z.string().trim().min(1);
const name = z.string().trim().min(1, "it is empty.").max(nameLength, `the limit is ${nameLength} characters.`);
const report = reportSchema.refine(
  (parsed) => Buffer.byteLength(JSON.stringify(parsed)) <= reportBytes,
  `the limit is ${reportBytes.toLocaleString("en-US")} bytes of JSON.`,
);
const revision = z
  .int()
  .min(0)
  .optional()
  .describe("The revision that you read. The change is refused if there is a later one.");
const pin = z.strictObject({ boardId: id, questionId: id });

/** What each method of `Saved` takes, and so each of its routes. */
export const SAVED_INPUTS = {
  addQuestion: z
    .strictObject({
      name,
      report,
      boardId: id.optional().describe("A board to pin it to."),
      newBoard: name.optional().describe("Or the name of a new board to pin it to."),
    })
    .refine(({ boardId, newBoard }) => !(boardId && newBoard), "give boardId or newBoard, not both."),
  setQuestion: z.strictObject({ id, name: name.optional(), report: report.optional(), revision }),
  removeQuestion: z.strictObject({ id, revision }),
  addBoard: z.strictObject({ name, questionIds: z.array(id).max(SAVED_LIMITS.pinsPerBoard).default([]) }),
  renameBoard: z.strictObject({ id, name, revision }),
  removeBoard: z.strictObject({ id, revision }),
  pin,
  unpin: pin,
  move: pin.extend({ position: z.int().min(0).describe("Counted from 0."), revision }),
};

export type SavedInput<Method extends keyof typeof SAVED_INPUTS> = z.input<(typeof SAVED_INPUTS)[Method]>;

/** Refuses a question that fits the schema but could never be answered: a bad formula, or dates the wrong way round. */
export function checkAnswerable({ question, display }: Report): void {
  if (!display.range) new Timeframe(question, { timezone: "UTC", clockMs: Date.now(), span: null });
  // The walk checks the question inside each `among`.
  nodesIn(reportSchema.shape.question, question);
  kindOf(question).check?.(question, "report.question");
}
