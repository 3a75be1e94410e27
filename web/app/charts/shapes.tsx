import { area, line } from "d3-shape";
import type { ReactNode } from "react";
import { cssColour, markPath } from "./marks.tsx";
import { barExtent, type ChartSeries, type Scales, stackExtent, stackedBarExtent } from "./series.ts";

const MARK_SPACING_PX = 56;

interface ShapeProps {
  readonly scales: Scales;
  readonly series: readonly ChartSeries[];
}

export function Lines({ scales, series }: ShapeProps): ReactNode {
  const isAlone = series.filter(({ isPrevious }) => !isPrevious).length === 1;
  // The first series is drawn last, on top.
  return series.map((one, i) => <Line key={String(i)} scales={scales} series={one} isAlone={isAlone} />).reverse();
}

function Line({ scales, series, isAlone }: { scales: Scales; series: ChartSeries; isAlone: boolean }): ReactNode {
  const { values, band, colour, isPrevious, isPartial = () => false } = series;
  const x = (position: number): number => scales.x(position);
  const y = (position: number): number => scales.y(values[position] as number);
  const isSet = (position: number): boolean => (values[position] ?? null) !== null;
  const positions = values.map((_, position) => position);
  const solid = line(x, y).defined((position) => isSet(position) && !isPartial(position))(positions);
  // A stretch is dashed if either of its ends is partial. `-1` breaks the line.
  const dashedEnds = positions.flatMap((position) =>
    position > 0 && (isPartial(position) || isPartial(position - 1)) ? [position - 1, position] : -1,
  );
  const dashed = line(x, y).defined(isSet)(dashedEnds);
  const markEvery = Math.ceil(MARK_SPACING_PX / scales.step);
  const hasMark = (position: number): boolean =>
    isSet(position) &&
    ((series.isMarked?.(position) ?? (!isAlone && !isPrevious && position % markEvery === 0)) ||
      (!isSet(position - 1) && !isSet(position + 1)));

  return (
    <g className={isPrevious ? "series previous" : "series"} color={cssColour(colour)}>
      {band && <path className="band" d={bandPath(scales, band)} />}
      {isAlone && !isPrevious && !band && (
        <path className="area" d={area(x, scales.y(0), y).defined(isSet)(positions) ?? ""} />
      )}
      {solid && <path className="line" d={solid} />}
      {dashed && <path className="line partial" d={dashed} />}
      {positions.filter(hasMark).map((position) => (
        <path
          key={position}
          className="point"
          d={markPath(colour, 44)}
          transform={`translate(${x(position)} ${y(position)})`}
        />
      ))}
    </g>
  );
}

function bandPath({ x, y }: Scales, band: NonNullable<ChartSeries["band"]>): string {
  const edge = (end: 0 | 1) => (position: number) => y(band[position]?.[end] as number);
  return area(x, edge(0), edge(1)).defined((position) => band[position] !== null)([...band.keys()]) ?? "";
}

export function Stacks({ scales, series }: ShapeProps): ReactNode {
  return series.map(({ values, colour }, i) => {
    const parts = values.map((_, position) => {
      const [low, high] = stackExtent(series, i, position).map(scales.y);
      return `M${scales.x(position) - scales.step / 2},${low}V${high}h${scales.step}V${low}z`;
    });
    return <path key={String(i)} d={parts.join("")} fill={cssColour(colour)} opacity={0.85} />;
  });
}

export function Bars({ scales, series }: ShapeProps): ReactNode {
  return series.map((one, i) => (
    <SeriesBars
      key={String(i)}
      {...{ scales, series: one, ...barExtent(scales, i, series.length) }}
      endsAt={(position) => [0, one.values[position] as number]}
    />
  ));
}

export function StackedBars({ scales, series }: ShapeProps): ReactNode {
  return series.map((one, i) => (
    <SeriesBars
      key={String(i)}
      {...{ scales, series: one, ...stackedBarExtent(scales, series, i) }}
      endsAt={(position) => stackExtent(series, i, position)}
    />
  ));
}

interface SeriesBarsProps extends ReturnType<typeof barExtent> {
  readonly scales: Scales;
  readonly series: ChartSeries;
  endsAt(position: number): number[];
}

function SeriesBars({ scales, series, offset, width, endsAt }: SeriesBarsProps): ReactNode {
  const { values, colour, isPrevious, isPartial = () => false } = series;
  const gap = width > 5 ? 1 : 0;
  const bar = (position: number): string => {
    const [from, to] = endsAt(position).map(scales.y);
    return `M${scales.x(position) + offset + gap},${from}V${to}h${width - 2 * gap}V${from}z`;
  };
  const [whole, partial] = [false, true].map((wanted) =>
    values.map((value, position) => (value && isPartial(position) === wanted ? bar(position) : "")).join(""),
  );
  return (
    <g className={isPrevious ? "series previous" : "series"} color={cssColour(colour)}>
      {whole && <path className="bar" d={whole} />}
      {partial && <path className="bar partial" d={partial} />}
    </g>
  );
}
