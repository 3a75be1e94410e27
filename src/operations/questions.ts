import * as z from "zod";
import { isViewer } from "../model/access.ts";
import { exported } from "../model/audit.ts";
import { FootfallError } from "../model/errors.ts";
import { counted } from "../model/text.ts";
import type { Answer, Question } from "../query/ask.ts";
import { QUESTION_LIMITS } from "../query/limits.ts";
import { openRecordNames, openVocabulary, shownTo } from "./for-viewers.ts";
import { type Context, operation, project } from "./operation.ts";

export const QUESTION_OPERATIONS = {
  query: operation({
    route: "POST /api/query",
    summary: "Answer a question, or a list of them",
    access: "viewer",
    input: z.unknown(),
    run: (input, context): Promise<Answer | Answer[]> =>
      Array.isArray(input) ? answerEach(input, context) : answer(input, context),
    audit: (_, answers) => {
      const listed = [answers].flat().reduce((sum, one) => sum + ("cursor" in one ? one.people.length : 0), 0);
      return listed > 0 && exported(`Listed ${counted(listed, "person or key", "people or keys")}`);
    },
  }),
  vocabulary: operation({
    route: "GET /api/vocabulary",
    summary: "List the event names and properties in use",
    access: "viewer",
    run: (_, context) => shownTo(context, project(context).vocabulary(), openVocabulary),
  }),
  recordNames: operation({
    route: "GET /api/vocabulary/records",
    summary: "List the properties that have records, and those records' properties",
    access: "viewer",
    run: (_, context) => shownTo(context, project(context).recordNames(), openRecordNames),
  }),
};

function answer(question: unknown, context: Context): Promise<Answer> {
  return project(context).query(question as Question, { signal: context.signal, hidesPersonal: isViewer(context) });
}

async function answerEach(questions: readonly unknown[], context: Context): Promise<Answer[]> {
  if (questions.length > QUESTION_LIMITS.perRequest)
    throw new FootfallError(
      "too_large",
      `A list has at most ${QUESTION_LIMITS.perRequest} questions, and this has ${questions.length}.`,
    );
  const answers: Answer[] = [];
  for (const [i, question] of questions.entries()) {
    try {
      answers.push(await answer(question, context));
    } catch (error) {
      if (!(error instanceof FootfallError)) throw error;
      const path = error.path === undefined ? `[${i}]` : `[${i}].${error.path}`;
      throw new FootfallError(error.code, `Question ${i + 1}: ${error.message}`, { kind: error.kind, path });
    }
  }
  return answers;
}
