import { ArrowRightFromLine, ArrowRightToLine, ListPlus, UserRoundX, Users } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { PathsAnswer } from "../../../../src/query/kinds/paths/present.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import { openPeople } from "../../answers/people-sheet.tsx";
import { EachSide, type Side } from "../../answers/sides.tsx";
import type { ViewProps } from "../../answers/view.ts";
import { useProject } from "../../api/project.ts";
import { useCounted } from "../../api/units.ts";
import { useNames } from "../../api/vocabulary.ts";
import { useWidth } from "../../charts/use-width.ts";
import type { MenuEntry } from "../../kit/overlays.tsx";
import { formatNumber, formatPeople } from "../../lib/format.ts";
import { anchoredAt, type Direction, selectorOfNode } from "./anchor.ts";
import { Flow } from "./flow.tsx";
import { type StepNode, stepsOf } from "./steps.ts";
import { StepsTable } from "./table.tsx";

/** Below this, the diagram shows only two steps at a time, so the table comes with it. */
const NARROW_PX = 440;

export function PathsView(props: ViewProps<PathsAnswer>): ReactNode {
  return <EachSide answers={props.answers}>{(side) => <SidePaths {...props} {...side} />}</EachSide>;
}

function SidePaths(props: ViewProps<PathsAnswer> & Side<PathsAnswer>): ReactNode {
  const { label, answer, previous, chart, isCompact, onEdit } = props;
  const { query } = answer;
  const steps = useMemo(() => stepsOf({ label, answer, previous }), [label, answer, previous]);
  const events = useNames().data?.events ?? [];
  const [counted, { can }] = [useCounted(), useProject()];
  const [ref, width] = useWidth();

  function entriesOf({ step, label: name, people, behind, ended }: StepNode): (MenuEntry | false)[] {
    const lists = [
      { label: `See the ${formatPeople(people, counted)}`, icon: Users, onAction: () => openPeople(behind) },
      ended.people > 0 && {
        label: `See the ${formatNumber(ended.people)} ${counted.who} ${steps.endedName.toLowerCase()} here`,
        icon: UserRoundX,
        onAction: () => openPeople(ended.behind),
      },
    ];
    const own = can("read") ? lists : [];
    if (!onEdit) return own;
    if (name === null) {
      const limit = Math.min(2 * query.limit, QUESTION_LIMITS.pathLabels);
      const expand = (): void => onEdit({ question: { limit } });
      return [...own, limit > query.limit && { label: "Show more of them", icon: ListPlus, onAction: expand }];
    }
    const isEventName = events.some((event) => event.name === name);
    const anchor = (direction: Direction) => (): void =>
      onEdit({ question: anchoredAt(direction, selectorOfNode(query, step, name, isEventName)) });
    return [
      ...own,
      { label: "Show paths from here", icon: ArrowRightFromLine, onAction: anchor("start") },
      { label: "Show paths to here", icon: ArrowRightToLine, onAction: anchor("end") },
    ];
  }

  if (steps.total === 0) return <p className="muted">{counted.nobody} has such a path in these dates.</p>;
  return (
    <div ref={ref} className="stack">
      {chart === "flow" && width > 0 && <Flow {...{ steps, width, isCompact, entriesOf }} most={query.steps} />}
      {(chart === "table" || (width > 0 && width < NARROW_PX && !isCompact)) && (
        <StepsTable steps={steps} entriesOf={entriesOf} />
      )}
    </div>
  );
}
