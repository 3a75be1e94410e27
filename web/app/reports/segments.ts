import type { Display } from "../../../src/query/report.ts";
import { comparedSegments } from "../../../src/query/report-questions.ts";
import type { Compared, ReportAnswer } from "../answers/view.ts";

/** From the answers to `withinSegments`: one for each of its questions, which holds those of the segments. */
export function gathered<A extends ReportAnswer>(
  answers: readonly A[],
  segments: Display["segments"],
  everyone: string,
): (A & Compared<A>)[] {
  const names = comparedSegments(segments);
  const count = answers.length / (names.length + 1);
  return answers.slice(0, count).map((whole, i) => {
    if (!segments || names.length === 0) return whole;
    const parts = segments.map((name) => ({
      name,
      label: name ?? everyone,
      answer: name === null ? whole : answers[count * (names.indexOf(name) + 1) + i],
    }));
    // A segment's filter is not in the builder, so its warnings offer no move.
    const others = parts.flatMap(({ answer }) => answer.warnings.map(({ code, message }) => ({ code, message })));
    const warnings = [...whole.warnings, ...others].filter(
      ({ message }, place, all) => all.findIndex((one) => one.message === message) === place,
    );
    return { ...whole, warnings, segments: parts };
  });
}
