import "./flow.css";
import { type ReactNode, useId, useMemo, useState } from "react";
import { Button as AriaButton } from "react-aria-components";
import { Change } from "../../answers/change.tsx";
import { openPeople } from "../../answers/people-sheet.tsx";
import { cssColour } from "../../charts/marks.tsx";
import { Menu, type MenuEntry } from "../../kit/overlays.tsx";
import { formatNumber, formatPeople, formatPercent } from "../../lib/format.ts";
import { BAR_WIDTH, type Box, layOut, type Ribbon } from "./layout.ts";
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
  const { boxes, ribbons, columns, columnWidth, height } = useMemo(
    () => layOut(steps, most, width, isCompact ? 160 : 340),
    [steps, most, width, isCompact],
  );
  const [pointed, point] = useState<string | null>(null);
  const id = useId();
  const gradientOf = ({ from, to }: Ribbon): string => `${id}${from.colour}-${to.colour}`;
  const gradients = new Map(ribbons.map((ribbon) => [gradientOf(ribbon), ribbon]));
  const at = (column: number): object => ({ insetInlineStart: column * columnWidth, maxWidth: columnWidth - 16 });

  function boxOf(box: Box): ReactNode {
    const { node, count, text } = box;
    const name = node?.name ?? text;
    const button = (
      <AriaButton
        key={box.id}
        className={node ? "flow-node" : "flow-node ended"}
        style={{ ...at(box.column), top: box.top }}
        aria-label={`${name}, ${stepTitle(box.column - (node ? 0 : 1), isBackward)}: ${formatPeople(count.people)}`}
        onHoverChange={(isOver) => point(isOver ? box.id : null)}
        onFocusChange={(hasFocus) => point(hasFocus ? box.id : null)}
        onPress={node ? undefined : () => openPeople(count.behind)}
      >
        <span className="flow-bar" style={{ width: BAR_WIDTH, height: box.height, color: cssColour(box.colour) }} />
        <span className="flow-caption" title={name} dir="ltr">
          <b>{text}</b>
          <span className="muted numeric">
            {formatNumber(count.people)} ·{" "}
            {count.before === undefined ? (
              formatPercent(count.people / total, 0)
            ) : (
              <Change now={count.people} before={count.before} />
            )}
          </span>
        </span>
      </AriaButton>
    );
    return node ? <Menu key={box.id} trigger={button} entries={entriesOf(node)} /> : button;
  }

  return (
    <figure className="flow" aria-label="Paths" dir={isBackward ? "rtl" : "ltr"}>
      <div style={{ width: columns * columnWidth, height }}>
        <svg width={columns * columnWidth} height={height} aria-hidden="true">
          {[...gradients].map(([name, { from, to }]) => (
            <linearGradient key={name} id={name}>
              <stop offset={0} stopColor={cssColour(to.node ? from.colour : to.colour)} />
              <stop offset={1} stopColor={cssColour(to.colour)} />
            </linearGradient>
          ))}
          {ribbons.map((ribbon) => {
            const { from, to, people, path } = ribbon;
            const [first, second] = (isBackward ? [to, from] : [from, to]).map(({ node, text }) => node?.name ?? text);
            return (
              <path
                key={`${from.id} ${to.id}`}
                className={to.node ? undefined : "ended"}
                data-lit={
                  boxes.some((box) => box.id === pointed) ? [from.id, to.id].includes(pointed ?? "") : undefined
                }
                d={path}
                fill={`url(#${gradientOf(ribbon)})`}
              >
                <title>{`${first} → ${second}: ${formatPeople(people)}`}</title>
              </path>
            );
          })}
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
