import type { UseQueryResult } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { datesOfData } from "../../../src/query/date-ranges.ts";
import type { FilterMove } from "../../../src/query/warning.ts";
import { LeftOutNote, UnevenComparison } from "../answers/notes.tsx";
import type { Answers, ReportAnswer, ViewProps } from "../answers/view.ts";
import { Warnings } from "../answers/warnings.tsx";
import { CountedBy, useNouns } from "../api/units.ts";
import { useVocabulary } from "../api/vocabulary.ts";
import { kindOf } from "../kinds/table.ts";
import { Empty, Loaded, Notice } from "../kit/states.tsx";
import { formatDates } from "../lib/dates.ts";
import { CutHistory } from "../people/cut-history.tsx";

/** A report's chart in any state: loading, refused, empty or answered. */
export function AnswerPanel({
  answers,
  whenEmpty,
  onMoveFilter,
  ...view
}: Omit<ViewProps<ReportAnswer>, "answers"> & {
  answers: UseQueryResult<Answers>;
  /** A way out of an empty answer. */
  whenEmpty?: ReactNode;
  onMoveFilter?(move: FilterMove): void;
}): ReactNode {
  const vocabulary = useVocabulary().data;
  const { plural } = useNouns(answers.data?.[0].query.unit);
  return (
    <Loaded query={answers} height={view.chart === "number" ? "8rem" : view.isCompact ? "18rem" : "25rem"}>
      {(data) => {
        const { query } = data[0];
        const { Header, View, isEmpty } = kindOf(query.kind);
        const span = vocabulary?.events.length ? datesOfData(vocabulary, query.timezone) : undefined;
        return (
          <CountedBy unit={query.unit}>
            {Header && <Header answers={data} {...view} />}
            <Warnings answer={data[0]} onMoveFilter={answers.isPlaceholderData ? undefined : onMoveFilter} />
            <CutHistory answers={data} shown={data[0]} />
            <UnevenComparison answers={data} />
            {data.some((answer) => answer && "approximate" in answer) && (
              <Notice>
                Counts of {plural} and of distinct values are estimates here. Lists of {plural} are exact.
              </Notice>
            )}
            {view.chart !== "number" && data.every((answer) => answer && isEmpty(answer)) ? (
              <Empty icon={SearchX} title="Nothing to show for these dates" action={whenEmpty}>
                Try other dates, or fewer filters.
                {span && ` The project has events of ${formatDates(span.from, span.to)}.`}
              </Empty>
            ) : (
              <View answers={data} {...view} />
            )}
            <LeftOutNote answer={data[0]} />
          </CountedBy>
        );
      }}
    </Loaded>
  );
}
