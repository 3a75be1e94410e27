import "./why.css";
import { type KeyboardEvent, type ReactNode, type SyntheticEvent, useRef, useState } from "react";
import { Menu, MenuItem, Popover } from "react-aria-components";
import { useProject } from "../api/project.ts";
import { navigate, useHref } from "../lib/location.ts";
import { Mark } from "./marks.tsx";
import type { ChartSeries, Scales } from "./series.ts";

export const WHY = "Why did it change?";

interface Why {
  /** Goes to the page for that series. With none that has one, it offers those that do. */
  ask(position: number, series?: ChartSeries): void;
  /** Stands above the cursor, clear of the plot, where a click lists people. */
  button(position: number | undefined, scales: Scales): ReactNode;
  readonly menu: ReactNode;
}

export function isWhyKey({ key, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  return key.toLowerCase() === "w" && !ctrlKey && !metaKey && !altKey;
}

/** A chart's way to ask why a value changed. There is none on a public board, or where no series has an answer. */
export function useWhy({
  series,
  ticks,
}: {
  series: readonly ChartSeries[];
  ticks: readonly string[];
}): Why | undefined {
  const [href, { isPublic }] = [useHref(), useProject()];
  const [choosingAt, chooseAt] = useState<number | null>(null);
  const anchor = useRef<HTMLButtonElement>(null);
  const offered = series.filter(({ whyPath, isPrevious }) => whyPath && !isPrevious);
  if (isPublic || offered.length === 0) return undefined;

  const ask: Why["ask"] = (position, pointed) => {
    const { whyPath, values = [] } = pointed?.whyPath ? pointed : offered.length === 1 ? offered[0] : {};
    if (whyPath && position < values.length) navigate(href(whyPath(position)));
    else if (position < ticks.length) chooseAt(position);
  };
  const keepFromPlot = (event: SyntheticEvent): void => event.stopPropagation();

  const button: Why["button"] = (pointedAt, { x }) => {
    const position = choosingAt ?? pointedAt ?? ticks.length;
    return (
      position < ticks.length && (
        <button
          ref={anchor}
          type="button"
          className="why"
          tabIndex={-1}
          title={WHY}
          style={{ left: `min(${x(position)}px, 100% - 1.25rem)` }}
          onPointerMove={keepFromPlot}
          // The plot drops its cursor when it loses the focus.
          onMouseDown={(event) => event.preventDefault()}
          onClick={(event) => {
            keepFromPlot(event);
            ask(position);
          }}
        >
          Why?<kbd>W</kbd>
        </button>
      )
    );
  };

  const menu = choosingAt !== null && (
    <Popover className="popover" aria-label={WHY} triggerRef={anchor} isOpen onOpenChange={() => chooseAt(null)}>
      <Menu className="choices" aria-label={WHY} autoFocus="first">
        {offered.map((one, i) => (
          <MenuItem key={String(i)} className="choice" textValue={one.label} onAction={() => ask(choosingAt, one)}>
            <Mark colour={one.colour} />
            <span className="clipped">{one.label}</span>
          </MenuItem>
        ))}
      </Menu>
    </Popover>
  );
  return { ask, button, menu };
}
