import type { UseQueryResult } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { datesOfData } from "../../../src/query/date-ranges.ts";
import type { FilterMove } from "../../../src/query/warning.ts";
import { LeftOutNote, UnevenComparison } from "../answers/notes.tsx";
import type { Answers, ReportAnswer, ViewProps } from "../answers/view.ts";
import { Warnings } from "../answers/warnings.tsx";
import { useProject } from "../api/project.ts";
import { CountedBy, useNouns } from "../api/units.ts";
import { useVocabulary } from "../api/vocabulary.ts";
import { kindOf } from "../kinds/table.ts";
import { Empty, Loaded, Notice } from "../kit/states.tsx";
import { formatDates } from "../lib/dates.ts";
import { CutHistory } from "../people/cut-history.tsx";

interface AnswerProps extends ViewProps<ReportAnswer> {
  /** A way out of an empty answer. */
  readonly whenEmpty?: ReactNode;
  onMoveFilter?(move: FilterMove): void;
}

/** A report's chart in any state: loading, refused, empty or answered. */
export function AnswerPanel({
  answers,
  onMoveFilter,
  ...view
}: Omit<AnswerProps, "answers"> & { answers: UseQueryResult<Answers> }): ReactNode {
  return (
    <Loaded query={answers} height={view.chart === "number" ? "8rem" : view.isCompact ? "18rem" : "25rem"}>
      {(data) => (
        <AnswerView {...view} answers={data} onMoveFilter={answers.isPlaceholderData ? undefined : onMoveFilter} />
      )}
    </Loaded>
  );
}

export function AnswerView({ answers, whenEmpty, onMoveFilter, ...view }: AnswerProps): ReactNode {
  const { query } = answers[0];
  const vocabulary = useVocabulary().data;
  const { isPublic } = useProject();
  const { plural } = useNouns(query.unit);
  const { Header, View, isEmpty } = kindOf(query.kind);
  const span = vocabulary?.events.length ? datesOfData(vocabulary, query.timezone) : undefined;
  return (
    <CountedBy unit={query.unit}>
      {Header && <Header answers={answers} {...view} />}
      <Warnings answer={answers[0]} onMoveFilter={onMoveFilter} />
      <CutHistory answers={answers} shown={answers[0]} />
      <UnevenComparison answers={answers} />
      {answers.some((answer) => answer && "approximate" in answer) && (
        <Notice>
          Counts of {plural} and of distinct values are estimates here. Lists of {plural} are exact.
        </Notice>
      )}
      {view.chart !== "number" && answers.every((answer) => answer && isEmpty(answer)) ? (
        <Empty icon={SearchX} title="Nothing to show for these dates" action={whenEmpty}>
          {!isPublic && "Try other dates, or fewer filters."}
          {span && ` The project has events of ${formatDates(span.from, span.to)}.`}
        </Empty>
      ) : (
        <View answers={answers} {...view} />
      )}
      <LeftOutNote answer={answers[0]} />
    </CountedBy>
  );
}
