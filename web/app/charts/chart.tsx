import "./chart.css";
import { scaleLinear } from "d3-scale";
import { type KeyboardEvent, type MouseEvent, type ReactNode, use, useMemo, useState } from "react";
import { useProject } from "../api/project.ts";
import { useCounted } from "../api/units.ts";
import { formatNumber, formatShort } from "../lib/format.ts";
import {
  type Annotated,
  AnnotationButtons,
  AnnotationLines,
  AnnotationsContext,
  AnnotationTexts,
  useAnnotated,
} from "./annotations.tsx";
import { ExtraHeight } from "./extra-height.ts";
import { cssColour, Mark, markPath } from "./marks.tsx";
import { barExtent, type ChartSeries, type Scales, stackExtent, stackedBarExtent } from "./series.ts";
import { Bars, Lines, StackedBars, Stacks } from "./shapes.tsx";
import type { TimeAxis } from "./time-axis.ts";
import { useWidth } from "./use-width.ts";
import { isWhyKey, useWhy } from "./why.tsx";

export interface ChartProps {
  readonly label: string;
  readonly shape?: keyof typeof SHAPES;
  /** What the axis must reach, in place of the values. Anything beyond is drawn at its edge. */
  readonly extent?: readonly number[];
  /** For each position: its short name on the axis, and its full one. A series of the period before may be longer. */
  readonly ticks: readonly string[];
  /** Where there is no room for every tick, keeps the last in place of the first. */
  readonly keepsLastTick?: boolean;
  titleAt(position: number): string;
  /** Set where the positions are spans of time, which annotations can mark. */
  readonly times?: TimeAxis;
  readonly series: readonly ChartSeries[];
  format?(value: number | null): string;
  formatAxis?(value: number): string;
  readonly height?: number;
  /** Why a value is dashed. */
  readonly partialNote?: string;
}

interface PlotProps extends ChartProps {
  readonly annotated?: Annotated;
}

interface Cursor {
  readonly position: number;
  readonly series: number;
}

const SHAPES = { line: Lines, bar: Bars, stack: Stacks, stackedBar: StackedBars };
const MARGIN = { top: 10, right: 8, bottom: 26 };
const CHARACTER_PX = 7;
/** The room for the Annotate button, before the first tick. */
const ANNOTATE_PX = 16;
const KEY_MOVES: Record<string, readonly [positions: number, series: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  Home: [Number.NEGATIVE_INFINITY, 0],
  End: [Number.POSITIVE_INFINITY, 0],
};

const clamp = (index: number, count: number): number => Math.max(0, Math.min(count - 1, index));

/**
 * Lines or bars over evenly spaced positions, in SVG. The pointer and the arrow keys move one cursor. A click, a
 * second tap or Enter opens the people behind the value under it, though not for a viewer. A button above the cursor,
 * or W, asks why that value changed.
 */
export function Chart(props: ChartProps): ReactNode {
  const showAnnotations = use(AnnotationsContext);
  const { times } = props;
  return showAnnotations && times && times.count > 0 ? (
    <AnnotatedChart {...props} times={times} />
  ) : (
    <Plot {...props} />
  );
}

function AnnotatedChart(props: ChartProps & { times: TimeAxis }): ReactNode {
  return <Plot {...props} annotated={useAnnotated(props.times)} />;
}

function Plot(props: PlotProps): ReactNode {
  const { label, shape = "line", series, extent, annotated, formatAxis = formatShort } = props;
  const height = (props.height ?? 300) + use(ExtraHeight);
  // The period before may have one bucket more than this one.
  const length = Math.max(props.ticks.length, ...series.map(({ values }) => values.length));
  const ticks = Array.from({ length }, (_, position) => props.ticks[position] ?? "");
  const [ref, width] = useWidth();
  const opens = useProject().can("read");
  const [isTouched, setTouched] = useState(false);
  const [moved, move] = useState<Cursor | null>(null);
  const cursor = moved && moved.position < ticks.length && moved.series in series ? moved : null;
  const why = useWhy(props);

  const { scales, left, levels, shapes } = useMemo(() => {
    const { y, levels } = valueAxis(
      extent ?? series.flatMap((one) => one.values.filter((value) => value !== null)),
      height,
      formatAxis,
    );
    const left = 14 + CHARACTER_PX * Math.max(...levels.map((level) => formatAxis(level).length));
    const step = Math.max(1, width - left - MARGIN.right) / ticks.length;
    const scales: Scales = { x: (position) => left + (position + 0.5) * step, y, step };
    const Shapes = SHAPES[shape];
    return { scales, left, levels, shapes: <Shapes scales={scales} series={series} /> };
  }, [series, extent, ticks.length, shape, width, height, formatAxis]);

  function cursorAt({ clientX, clientY, currentTarget }: MouseEvent): Cursor {
    const box = currentTarget.getBoundingClientRect();
    const [x, y] = [clientX - box.left, clientY - box.top];
    const position = clamp(Math.floor((x - left) / scales.step), ticks.length);
    const distances = series.map(({ values }, i) => {
      const value = values[position] ?? null;
      if (value === null) return Number.POSITIVE_INFINITY;
      if (shape === "line") return Math.abs(scales.y(value) - y);
      const across = ({ offset, width }: ReturnType<typeof barExtent>): number =>
        Math.abs(scales.x(position) + offset + width / 2 - x);
      if (shape === "bar") return across(barExtent(scales, i, series.length));
      const [bottom, top] = stackExtent(series, i, position).map(scales.y);
      // The nearer stack comes first, and then its nearest part.
      return height * across(stackedBarExtent(scales, series, i)) + Math.max(top - y, y - bottom);
    });
    return { position, series: distances.indexOf(Math.min(...distances)) };
  }

  function open({ position, series: index }: Cursor): void {
    if (opens && series[index] && position < series[index].values.length) series[index].onOpen?.(position);
  }

  /** A finger cannot hover, so its first tap reads the values, and its second opens them. */
  function onClick(event: MouseEvent): void {
    const at = cursorAt(event);
    if (isTouched && at.position !== cursor?.position) move(at);
    else open(at);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { position, series: index } = cursor ?? { position: ticks.length - 1, series: 0 };
    const [positions, down] = KEY_MOVES[event.key] ?? [];
    if (positions !== undefined)
      move({ position: clamp(position + positions, ticks.length), series: clamp(index + down, series.length) });
    else if (event.key === "Enter" && cursor) open(cursor);
    else if (why && isWhyKey(event) && cursor) why.ask(cursor.position, series[cursor.series]);
    else if (event.key === "Escape") move(null);
    else return;
    event.preventDefault();
  }

  const tickPx = 24 + CHARACTER_PX * ticks.reduce((longest, tick) => Math.max(longest, tick.length), 0);
  const tickEvery = Math.ceil(tickPx / scales.step);
  const inward = (x: number, text: string): number => {
    const half = (CHARACTER_PX * text.length) / 2;
    return Math.max(half + (annotated ? ANNOTATE_PX : 0), Math.min(width - half, x));
  };
  const baseline = height - MARGIN.bottom;
  const plot = (
    <div
      ref={ref}
      className="chart"
      style={{ height, cursor: opens ? undefined : "default" }}
      role="application"
      aria-roledescription="chart"
      aria-label={`${label}. Arrow keys read the values.`}
      aria-description={why && "W asks why a value changed."}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it has keys of its own
      tabIndex={0}
      onKeyDown={onKeyDown}
      onFocus={(event) =>
        event.target.matches(":focus-visible") && move(cursor ?? { position: ticks.length - 1, series: 0 })
      }
      onBlur={() => move(null)}
      onPointerDown={({ pointerType }) => setTouched(pointerType === "touch")}
      onPointerMove={(event) => event.pointerType !== "touch" && move(cursorAt(event))}
      onPointerLeave={(event) => event.pointerType !== "touch" && move(null)}
      onClick={onClick}
    >
      {width > 0 && (
        <svg width={width} height={height} aria-hidden="true">
          {levels.map((level) => (
            <g
              key={level}
              className={level === 0 ? "level zero" : "level"}
              transform={`translate(0 ${Math.round(scales.y(level)) + 0.5})`}
            >
              <line x1={left} x2={width} />
              <text x={left - 8} dy="0.32em">
                {formatAxis(level)}
              </text>
            </g>
          ))}
          {ticks.map(
            (tick, position) =>
              (props.keepsLastTick ? length - 1 - position : position) % tickEvery === 0 && (
                <text key={String(position)} className="tick" x={inward(scales.x(position), tick)} y={height - 6}>
                  {tick}
                </text>
              ),
          )}
          {annotated && <AnnotationLines {...{ annotated, scales, baseline }} top={MARGIN.top} />}
          {shapes}
          {cursor && <CursorMarks {...{ cursor, scales, shape, series, height }} />}
        </svg>
      )}
      {why?.button(cursor?.position, scales)}
      <div aria-live="polite">
        {cursor && <Tooltip {...props} {...{ cursor, width, isTouched }} x={scales.x(cursor.position)} />}
      </div>
    </div>
  );
  // The buttons and the menu stand outside the plot, which takes every key and click for its cursor.
  return (
    <>
      {annotated ? (
        <div className="annotated">
          {plot}
          {width > 0 && <AnnotationButtons {...{ annotated, scales, baseline }} />}
        </div>
      ) : (
        plot
      )}
      {why?.menu}
    </>
  );
}

function valueAxis(
  values: readonly number[],
  height: number,
  formatAxis: (value: number) => string,
): { y: Scales["y"]; levels: number[] } {
  const least = values.reduce((a, b) => Math.min(a, b), 0);
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  const count = height < 240 ? 3 : 4;
  const y = scaleLinear([least, most > least ? most : 1], [height - MARGIN.bottom, MARGIN.top])
    .nice(count)
    .clamp(true);
  const isWhole = formatAxis === formatShort && values.every(Number.isInteger);
  return { y, levels: y.ticks(count).filter((level) => !isWhole || Number.isInteger(level)) };
}

function CursorMarks({
  cursor,
  scales,
  shape,
  series,
  height,
}: { cursor: Cursor; scales: Scales; height: number } & Pick<ChartProps, "shape" | "series">): ReactNode {
  const { colour, values } = series[cursor.series];
  const value = values[cursor.position] ?? null;
  const x = scales.x(cursor.position);
  const isBar = shape === "bar" || shape === "stackedBar";
  const width = isBar ? scales.step : 1;
  return (
    <g color={cssColour(colour)}>
      <rect
        className={isBar ? "guide bar" : "guide"}
        x={x - width / 2}
        width={width}
        y={MARGIN.top}
        height={height - MARGIN.top - MARGIN.bottom}
      />
      {shape === "line" && value !== null && (
        <path className="point" d={markPath(colour, 110)} transform={`translate(${x} ${scales.y(value)})`} />
      )}
    </g>
  );
}

function Tooltip({
  cursor,
  x,
  width,
  isTouched,
  series,
  ticks,
  titleAt,
  annotated,
  format = formatNumber,
  partialNote = "Not a whole period",
}: PlotProps & { cursor: Cursor; x: number; width: number; isTouched: boolean }): ReactNode {
  const { position } = cursor;
  const pointed = series[cursor.series];
  const [{ plural }, { can }] = [useCounted(), useProject()];
  return (
    <div
      className="tooltip"
      style={x > width / 2 ? { right: width - x + 12, maxWidth: x - 12 } : { left: x + 12, maxWidth: width - x - 12 }}
    >
      <strong>{position < ticks.length ? titleAt(position) : "Only in the period before"}</strong>
      {series.map(
        (one, i) =>
          position < one.values.length && (
            <p key={String(i)} className={one === pointed ? undefined : "muted"}>
              <Mark colour={one.colour} isFaint={one.isPrevious} />
              <span className="clipped">{one.titleAt?.(position) ?? one.label}</span>
              <b className="numeric">{(one.format ?? format)(one.values[position])}</b>
              {one.band?.[position] && (
                <span className="muted numeric">({one.band[position].map(format).join(" to ")})</span>
              )}
            </p>
          ),
      )}
      {position < pointed.values.length && pointed.isPartial?.(position) && <p className="muted">{partialNote}</p>}
      <AnnotationTexts annotations={annotated?.byPosition.get(position)} />
      {isTouched && pointed.onOpen && can("read") && <p className="muted">Tap again for the {plural}</p>}
    </div>
  );
}
