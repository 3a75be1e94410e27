import { compareText } from "../../../model/text.ts";
import type { RowCell } from "../../csv.ts";
import type { Answered } from "../../kind.ts";
import type { PathsCounts } from "./plan.ts";
import type { PathsQuery } from "./schema.ts";

/** `null` stands for all those that are not shown at its step. */
type Label = string | null;

export interface PathNode {
  readonly step: number;
  readonly label: Label;
  readonly people: number;
  /** Those of them with nothing after it, however many steps there were. */
  readonly ended: number;
}

/** From its step to the next. */
export interface PathLink {
  readonly step: number;
  readonly from: Label;
  readonly to: Label;
  readonly people: number;
}

/** Both are in order of step, then size, then labels. */
export interface PathsResult {
  readonly nodes: readonly PathNode[];
  readonly links: readonly PathLink[];
}

export type PathsAnswer = Answered<PathsQuery, PathsResult>;

export function presentPaths(moves: PathsCounts): PathsResult {
  const [nodes, links] = [new Map<string, PathNode>(), new Map<string, PathLink>()];
  for (const { step, from, to, hasEnded, people } of moves) {
    const [nodeKey, linkKey] = [JSON.stringify([step, from]), JSON.stringify([step, from, to])];
    const node = nodes.get(nodeKey) ?? { step, label: from, people: 0, ended: 0 };
    nodes.set(nodeKey, { ...node, people: node.people + people, ended: node.ended + (hasEnded ? people : 0) });
    if (to !== undefined) links.set(linkKey, { step, from, to, people: (links.get(linkKey)?.people ?? 0) + people });
  }
  const bySize = (a: PathNode | PathLink, b: PathNode | PathLink): number => a.step - b.step || b.people - a.people;
  return {
    nodes: [...nodes.values()].sort((a, b) => bySize(a, b) || compareLabels(a.label, b.label)),
    links: [...links.values()].sort(
      (a, b) => bySize(a, b) || compareLabels(a.from, b.from) || compareLabels(a.to, b.to),
    ),
  };
}

function compareLabels(a: Label, b: Label): number {
  return a === null || b === null ? +(a === null) - +(b === null) : compareText(a, b);
}

export function labelText(label: Label): string {
  return label ?? "(other)";
}

/** A row for each link, and one for those who end at each node. At the last step, one for those who go on. */
export function pathsRows({ query, nodes, links }: PathsAnswer): RowCell[][] {
  const rowsOf = ({ step, label, people, ended }: PathNode): [next: string, people: number][] => [
    ...links.flatMap((link) =>
      link.step === step && link.from === label ? [[labelText(link.to), link.people] as [string, number]] : [],
    ),
    ["(more)", step === query.steps - 1 ? people - ended : 0],
    ["(ended)", ended],
  ];
  return [
    ["step", "label", query.end ? "before" : "next", "people"],
    ...nodes.flatMap((node) =>
      rowsOf(node).flatMap(([next, people]) => (people > 0 ? [[node.step, labelText(node.label), next, people]] : [])),
    ),
  ];
}
