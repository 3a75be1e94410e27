import "./flow.css";
import { type ReactNode, use, useMemo, useState } from "react";
import { Button as AriaButton } from "react-aria-components";
import { Change } from "../../answers/change.tsx";
import { openPeople } from "../../answers/people-sheet.tsx";
import { useProject } from "../../api/project.ts";
import { useCounted } from "../../api/units.ts";
import { ExtraHeight } from "../../charts/extra-height.ts";
import { cssColour } from "../../charts/marks.tsx";
import { Menu, type MenuEntry } from "../../kit/overlays.tsx";
import { formatNumber, formatPeople, formatPercent } from "../../lib/format.ts";
import { BAR_WIDTH, type Box, layOut } from "./layout.ts";
import { type StepNode, type Steps, stepTitle } from "./steps.ts";

interface FlowProps {
  readonly steps: Steps;
  /** The steps that were asked for. */
  readonly most: number;
  readonly width: number;
  readonly isCompact?: boolean;
  entriesOf(node: StepNode): (MenuEntry | false)[];
}

/** Columns of steps, joined by ribbons as wide as their people. Paths to an end run from right to left. */
export function Flow({ steps, most, width, isCompact, entriesOf }: FlowProps): ReactNode {
  const { isBackward, total } = steps;
  const room = (isCompact ? 180 : 380) + use(ExtraHeight);
  const { boxes, ribbons, columns, columnWidth, height } = useMemo(
    () => layOut(steps, most, width, room),
    [steps, most, width, room],
  );
  const [pointed, point] = useState<string | null>(null);
  const [counted, { can }] = [useCounted(), useProject()];
  const isPointing = boxes.some(({ id }) => id === pointed);
  const at = (column: number): object => ({ insetInlineStart: column * columnWidth, maxWidth: columnWidth - 4 });

  function boxOf(box: Box): ReactNode {
    const { node, count, name, lines } = box;
    const button = (
      <AriaButton
        key={box.id}
        className={node ? "flow-node" : "flow-node ended"}
        style={{ ...at(box.column), top: box.top, height: box.height }}
        onHoverChange={(isOver) => point(isOver ? box.id : null)}
        onFocusChange={(hasFocus) => point(hasFocus ? box.id : null)}
        onPress={node || !can("read") ? undefined : () => openPeople(count.behind)}
      >
        <span className="flow-bar" style={{ width: BAR_WIDTH, height: box.barHeight, color: cssColour(box.colour) }} />
        <span className="flow-caption" title={name} dir="ltr">
          {lines.map((line, i) => (
            <b key={String(i)} className="clipped">
              {line}
            </b>
          ))}
          <span className="numeric">
            {formatNumber(count.people)}
            {count.before === undefined && ` · ${formatPercent(count.people / total, 0)}`}
            {typeof count.before === "number" && (
              <>
                {" "}
                · <Change now={count.people} before={count.before} />
              </>
            )}
          </span>
        </span>
        <span className="visually-hidden">({stepTitle(box.column, isBackward)})</span>
      </AriaButton>
    );
    const entries = node ? entriesOf(node) : [];
    return entries.some(Boolean) ? <Menu key={box.id} trigger={button} entries={entries} /> : button;
  }

  return (
    <figure className="flow" aria-label="Paths" dir={isBackward ? "rtl" : "ltr"}>
      <div style={{ width: columns * columnWidth, height }}>
        <svg width={columns * columnWidth} height={height} aria-hidden="true">
          {ribbons.map(({ from, to, people, colour, path }) => (
            <path
              key={`${from.id} ${to.id}`}
              className={colour === "other" ? "grey" : undefined}
              data-lit={isPointing ? from.id === pointed || to.id === pointed : undefined}
              d={path}
              fill={cssColour(colour)}
            >
              <title>{`${(isBackward ? [to.name, from.name] : [from.name, to.name]).join(" → ")}: ${formatPeople(people, counted)}`}</title>
            </path>
          ))}
        </svg>
        {Array.from({ length: columns }, (_, column) => (
          <span key={String(column)} className="flow-heading muted" style={at(column)}>
            <bdi>{stepTitle(column, isBackward)}</bdi>
          </span>
        ))}
        {boxes.map(boxOf)}
      </div>
    </figure>
  );
}
