import type { SeriesColour } from "../../charts/marks.tsx";
import type { Count, StepNode, Steps } from "./steps.ts";

// Where each part of the diagram goes, in pixels. Columns count from the anchor, and `x` runs away from it.

export const BAR_WIDTH = 10;
const HEADING = 30;
const GAP = 8;
const LINE = 17;
const CHARACTER = 6.6;
/** What a column needs beside its text: the bar, and a margin on each side. */
const BESIDE_TEXT = 32;
const COLUMN = { least: 140, most: 264 };

/** A bar with its caption: a node, or those who ended at the step before. */
export interface Box {
  readonly id: string;
  readonly column: number;
  readonly name: string;
  /** The name as it is drawn, in one line or two. */
  readonly lines: readonly string[];
  readonly colour: SeriesColour;
  readonly count: Count;
  /** Left out for those who ended. */
  readonly node?: StepNode;
  readonly top: number;
  readonly height: number;
  /** The bar is in the middle of that height. */
  readonly barHeight: number;
}

export interface Ribbon {
  readonly from: Box;
  readonly to: Box;
  readonly people: number;
  readonly colour: SeriesColour;
  readonly path: string;
}

export interface Layout {
  readonly boxes: readonly Box[];
  readonly ribbons: readonly Ribbon[];
  readonly columns: number;
  readonly columnWidth: number;
  readonly height: number;
}

const idOf = (column: number, label: string | null | undefined): string => `${column} ${JSON.stringify(label)}`;

/** `flowHeight` is that of a bar with everyone in it. The layout is wider than `width` if its text needs that. */
export function layOut({ steps, total, endedName }: Steps, most: number, width: number, flowHeight: number): Layout {
  const nodes = steps.flatMap((step) => step.nodes);
  const [textOf, colourOf] = [withoutSharedOrigin(nodes), coloursOf(nodes)];
  const columns = Math.min(most, steps.length + 1);
  const needed = BESIDE_TEXT + (CHARACTER * Math.max(...nodes.map((node) => textOf(node).length))) / 2;
  const columnWidth = Math.floor(Math.max(width / columns, Math.min(COLUMN.most, Math.max(COLUMN.least, needed))));
  const perLine = Math.floor((columnWidth - BESIDE_TEXT) / CHARACTER);
  const scale = flowHeight / total;

  const boxes: Box[] = [];
  let height = 0;
  for (let column = 0; column < columns; column++) {
    let top = HEADING;
    const place = (name: string, count: Count, node?: StepNode): void => {
      const [lines, colour] = node ? [linesOf(textOf(node), perLine), colourOf(node)] : [[name], "other" as const];
      const barHeight = Math.max(2, count.people * scale);
      const own = Math.max(barHeight, LINE * (1 + lines.length));
      boxes.push({
        id: idOf(column, node?.label),
        column,
        name,
        lines,
        colour,
        count,
        node,
        top,
        height: own,
        barHeight,
      });
      top += own + GAP;
    };
    for (const node of steps[column]?.nodes ?? []) place(node.name, node, node);
    const ended = steps[column - 1]?.ended;
    if (ended?.people) place(endedName, ended);
    height = Math.max(height, top);
  }
  return { boxes, ribbons: ribbonsOf(boxes, columnWidth, scale), columns, columnWidth, height };
}

/** They leave and reach each bar in the order of the bars at their other ends, so that few of them cross. */
function ribbonsOf(boxes: readonly Box[], columnWidth: number, scale: number): Ribbon[] {
  const barTop = ({ top, height, barHeight }: Box): number => top + (height - barHeight) / 2;
  const filled = new Map(boxes.map((box) => [box, barTop(box)]));
  return boxes.flatMap((from) => {
    const { node, column } = from;
    let leaves = barTop(from);
    return boxes.flatMap((to) => {
      if (!node || to.column !== column + 1) return [];
      const people = (to.node ? node.links.find((link) => link.to === to.node?.label) : node.ended)?.people;
      if (!people) return [];
      const [y0, y1, size] = [leaves, filled.get(to) as number, people * scale];
      leaves += size;
      filled.set(to, y1 + size);
      const [x0, x1] = [column * columnWidth + BAR_WIDTH, to.column * columnWidth];
      const [middle, drawn] = [(x0 + x1) / 2, Math.max(size, 0.5)];
      const back = `C${middle},${y1 + drawn} ${middle},${y0 + drawn} ${x0},${y0 + drawn}`;
      const { colour } = to.node?.label === null ? from : to;
      return {
        from,
        to,
        people,
        colour,
        path: `M${x0},${y0}C${middle},${y0} ${middle},${y1} ${x1},${y1}v${drawn}${back}z`,
      };
    });
  });
}

/** A label keeps its colour from step to step. Those that ribbons lead to choose first, as they colour the ribbons. */
function coloursOf(nodes: readonly StepNode[]): (node: StepNode) => SeriesColour {
  const ranked = nodes.toSorted((a, b) => Number(a.step === 0) - Number(b.step === 0) || b.people - a.people);
  const labels = [...new Set(ranked.flatMap(({ label }) => label ?? []))];
  return ({ label }) => (label === null ? "other" : labels.indexOf(label));
}

/** Addresses on one site differ only after its name. */
function withoutSharedOrigin(nodes: readonly StepNode[]): (node: StepNode) => string {
  const origin = /^https?:\/\/[^/]+(?=\/)/;
  const origins = new Set(nodes.flatMap(({ name }) => origin.exec(name)?.[0] ?? []));
  return ({ name }) => (origins.size === 1 ? name.replace(origin, "") : name);
}

/** Breaks at a separator if both parts then fit. Too long a text loses its middle, as addresses differ at their ends. */
function linesOf(text: string, perLine: number): string[] {
  const characters = [...text];
  const { length } = characters;
  const part = (from: number, to?: number): string => characters.slice(from, to).join("");
  if (length <= perLine) return [text];
  if (length > 2 * perLine) return [`${part(0, perLine - 1)}…`, `…${part(1 - perLine)}`];
  const fits = (place: number): boolean => place <= perLine && length - place <= perLine;
  const separator = characters.findLastIndex((character, i) => fits(i + 1) && /[\s/_.?&-]/.test(character));
  const place = separator < 0 ? perLine : separator + 1;
  return [part(0, place), part(place)];
}
