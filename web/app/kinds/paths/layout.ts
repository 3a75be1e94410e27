import type { SeriesColour } from "../../charts/marks.tsx";
import type { Count, StepNode, Steps } from "./steps.ts";

// Where each part of the diagram goes, in pixels. Columns count from the anchor, and `x` runs away from it.

export const BAR_WIDTH = 10;
const HEADING = 30;
const GAP = 8;
const LINE = 17;
const CHARACTER = 7.2;
/** What a column needs beside its text: the bar, padding, and some of the ribbons left in view. */
const BESIDE_TEXT = 44;
const COLUMN = { least: 148, most: 264 };

/** A bar with its caption: a node, or those who ended at the step before. */
export interface Box {
  readonly id: string;
  readonly column: number;
  readonly text: string;
  readonly colour: SeriesColour;
  readonly count: Count;
  /** Left out for those who ended. */
  readonly node?: StepNode;
  readonly top: number;
  readonly height: number;
}

export interface Ribbon {
  readonly from: Box;
  readonly to: Box;
  readonly people: number;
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
    const place = (text: string, count: Count, colour: SeriesColour, node?: StepNode): void => {
      const barHeight = Math.max(2, count.people * scale);
      boxes.push({ id: idOf(column, node?.label), column, text, colour, count, node, top, height: barHeight });
      top += Math.max(barHeight, LINE * (1 + Math.ceil(text.length / perLine)) + 4) + GAP;
    };
    for (const node of steps[column]?.nodes ?? [])
      place(shortened(textOf(node), 2 * perLine), node, colourOf(node), node);
    const ended = steps[column - 1]?.ended;
    if (ended?.people) place(endedName, ended, "other");
    height = Math.max(height, top);
  }
  return { boxes, ribbons: ribbonsOf(boxes, columnWidth, scale), columns, columnWidth, height };
}

/** They leave and reach each bar in the order of the bars at their other ends, so that few of them cross. */
function ribbonsOf(boxes: readonly Box[], columnWidth: number, scale: number): Ribbon[] {
  const filled = new Map(boxes.map((box) => [box, box.top]));
  return boxes.flatMap((from) => {
    const { node, column } = from;
    let leaves = from.top;
    return boxes.flatMap((to) => {
      if (!node || to.column !== column + 1) return [];
      const people = (to.node ? node.links.find((link) => link.to === to.node?.label) : node.ended)?.people;
      if (!people) return [];
      const [y0, y1, size] = [leaves, filled.get(to) as number, people * scale];
      leaves += size;
      filled.set(to, y1 + size);
      const [x0, x1] = [column * columnWidth + BAR_WIDTH, to.column * columnWidth];
      const [middle, drawn] = [(x0 + x1) / 2, Math.max(size, 0.75)];
      const back = `C${middle},${y1 + drawn} ${middle},${y0 + drawn} ${x0},${y0 + drawn}`;
      return { from, to, people, path: `M${x0},${y0}C${middle},${y0} ${middle},${y1} ${x1},${y1}v${drawn}${back}z` };
    });
  });
}

/** A label keeps its colour from step to step. */
function coloursOf(nodes: readonly StepNode[]): (node: StepNode) => SeriesColour {
  const labels = [...new Set(nodes.flatMap(({ label }) => label ?? []))];
  return ({ label }) => (label === null ? "other" : labels.indexOf(label));
}

/** Addresses on one site differ only after its name. */
function withoutSharedOrigin(nodes: readonly StepNode[]): (node: StepNode) => string {
  const origin = /^https?:\/\/[^/]+(?=\/)/;
  const origins = new Set(nodes.flatMap(({ name }) => origin.exec(name)?.[0] ?? []));
  return ({ name }) => (origins.size === 1 ? name.replace(origin, "") : name);
}

/** Cuts the middle, since long addresses often differ only at their ends. */
function shortened(text: string, length: number): string {
  const characters = [...text];
  if (characters.length <= length) return text;
  const head = Math.floor(length / 3);
  return [...characters.slice(0, head), "…", ...characters.slice(head + 1 - length)].join("");
}
