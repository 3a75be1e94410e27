import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Question } from "../../../src/query/ask.ts";
import type { Report } from "../../../src/query/report.ts";
import { questionsOf, withinSegments } from "../../../src/query/report-questions.ts";
import { shareEntries } from "../answers/share.tsx";
import type { Answers, ReportAnswer } from "../answers/view.ts";
import { type ReadOptions, useCall } from "../api/hooks.ts";
import { useProject } from "../api/project.ts";
import { useNouns } from "../api/units.ts";
import { useVocabulary } from "../api/vocabulary.ts";
import type { FollowUp } from "../kinds/report-kind.ts";
import { kindOf } from "../kinds/table.ts";
import type { MenuEntry } from "../kit/overlays.tsx";
import { useHref } from "../lib/location.ts";
import { gathered } from "./segments.ts";
import { chartOf } from "./settings.ts";

export function useAnswers<A extends ReportAnswer>(
  report: Report,
  { enabled, everyMs, keepsLast = true }: ReadOptions = {},
): UseQueryResult<Answers<A>> {
  const { name, timezone } = useProject();
  const call = useCall();
  const { segments } = report.display;
  const { everyone } = useNouns(segments && report.question.unit);
  const questions = withinSegments(questionsOf(report, timezone), segments);
  return useQuery({
    queryKey: ["project", name, "POST /api/query", questions, { segments, everyone }],
    async queryFn({ signal }): Promise<Answers<A>> {
      const [answer, previous] = gathered(
        (await call("POST /api/query", questions, { signal })) as A[],
        segments,
        everyone,
      );
      return previous ? [answer, previous] : [answer];
    },
    enabled,
    refetchInterval: everyMs,
    placeholderData: keepsLast ? keepPreviousData : undefined,
  });
}

/** What every report offers, once it has its answers. */
export function useShareEntries(report: Report, answers: Answers | undefined): MenuEntry[] {
  const call = useCall();
  const counted = useNouns(answers?.[0].query.unit);
  if (!answers) return [];
  const ask = (questions: object[]): Promise<ReportAnswer[]> =>
    call("POST /api/query", questions as Question[]) as Promise<ReportAnswer[]>;
  const shown = { answers, chart: chartOf(report), display: report.display };
  return shareEntries(() => kindOf(answers[0].query.kind).download(shown, counted, ask), ...answers);
}

/** Links to the questions that a report's answers raise, such as why it changed. */
export function useFollowUps(report: Report, answers: Answers | undefined): (FollowUp & { href: string })[] {
  const [href, { data }] = [useHref(), useVocabulary()];
  if (!answers || !data) return [];
  const { followUps, isEmpty } = kindOf(answers[0].query.kind);
  if (!followUps || isEmpty(answers[0])) return [];
  const shown = { answers, chart: chartOf(report), display: report.display };
  return followUps(shown, data).map((one) => ({ ...one, href: href(one.path) }));
}
