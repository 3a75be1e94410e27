import { Timer } from "lucide-react";
import { createContext, type ReactNode, use } from "react";
import type { FunnelAnswer } from "../../../../src/query/kinds/funnel/present.ts";
import { withShorterWindows } from "../../../../src/query/kinds/funnel/shorter-windows.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { wholeOf } from "../../answers/slices.ts";
import type { ReportAnswer, ViewProps } from "../../answers/view.ts";
import { useRead } from "../../api/hooks.ts";
import { useCounted } from "../../api/units.ts";
import { BarList } from "../../charts/bar-list.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { durationLabel, formatDuration, formatNumber, formatPercent, joinWithDots } from "../../lib/format.ts";
import { GroupTable } from "./group-table.tsx";
import { countLabel, lastOf, type Stage, stagesOf, stepTitle } from "./stages.ts";

const median = (stage: Stage): ReactNode => (
  <PeopleLink to={stage.peopleBehind("reached")}>{formatDuration(stage.medianMs)}</PeopleLink>
);

export function FunnelTimes({ answers: [answer], isCompact }: ViewProps<FunnelAnswer>): ReactNode {
  const stages = stagesOf(answer, wholeOf(answer));
  const { unit, singular } = useCounted();
  if (stages.length === 1 || stages[1].reached === 0) {
    return (
      <Empty icon={Timer} title="No times yet">
        They appear once {unit ? `one ${singular}` : "someone"} reaches a second step.
      </Empty>
    );
  }
  if (answer.segments) return <GroupTable answers={[answer]} label="Median times by segment" from={1} cell={median} />;
  return (
    <>
      <div className="columns apart">
        <BarList
          label="Median time to each step"
          headings={["From the first step to", "Median"]}
          rows={stages.slice(1).map((stage, i) => ({
            label: stepTitle(answer.query, i + 1),
            size: stage.medianMs ?? 0,
            cells: [median(stage)],
          }))}
        />
        {lastOf(stages).reached > 0 && <CompletionTimes answer={answer} />}
      </div>
      {answer.groups && !isCompact && (
        <GroupTable answers={[answer]} label="Median times by group" from={1} cell={median} />
      )}
    </>
  );
}

/** The answers to `withShorterWindows`, where they cannot be asked for. */
export const GivenCompletions = createContext<readonly ReportAnswer[] | undefined>(undefined);

/** How many complete the funnel within each of those times. */
function CompletionTimes({ answer: { query } }: { answer: FunnelAnswer }): ReactNode {
  const counted = useCounted();
  const given = use(GivenCompletions);
  const asked = useRead("POST /api/query", withShorterWindows(query), { keepsLast: true });
  return (
    <Loaded<unknown> query={given ? { ...asked, data: given } : asked} height="20rem">
      {(data) => {
        const answers = data as FunnelAnswer[];
        const ends = answers.map((answer) => lastOf(stagesOf(answer, wholeOf(answer))));
        const rows = ends.map((end, i) => {
          const label = durationLabel(answers[i].query.window);
          const { title, question } = end.peopleBehind("reached");
          const people = (
            <PeopleLink key="people" to={{ title: joinWithDots(title, `within ${label}`), question }}>
              {formatNumber(end.reached)}
            </PeopleLink>
          );
          return { label, size: end.reached, cells: [people, formatPercent(end.reached / lastOf(ends).reached)] };
        });
        return (
          <BarList
            label="Completed within"
            headings={["Completed within", countLabel(query, counted), "Share"]}
            rows={rows}
          />
        );
      }}
    </Loaded>
  );
}
