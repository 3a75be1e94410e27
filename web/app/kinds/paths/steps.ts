import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import type { SelectorQuery } from "../../../../src/query/expr/schema.ts";
import type { PathLink, PathNode, PathsAnswer } from "../../../../src/query/kinds/paths/present.ts";
import type { PeopleBehind } from "../../answers/people-sheet.tsx";
import type { Side } from "../../answers/sides.tsx";
import { joinWithDots } from "../../lib/format.ts";
import { directionOf } from "./anchor.ts";

/** Some people, how many they were in the period before, and how to list them. */
export interface Count {
  readonly people: number;
  /** `null` where the period before cannot say. */
  readonly before?: number | null;
  readonly behind: PeopleBehind;
}

export interface StepNode extends Count {
  readonly step: number;
  readonly label: PathNode["label"];
  readonly name: string;
  /** Of all who have a path. */
  readonly share: number;
  readonly ended: Count;
  readonly links: readonly PathLink[];
}

export interface Step {
  readonly title: string;
  /** The largest first, and "Other" last. */
  readonly nodes: readonly StepNode[];
  /** Those with nothing beyond this step. */
  readonly ended: Count;
}

/** An answer as the diagram, the table and the download all read it. */
export interface Steps {
  readonly steps: readonly Step[];
  readonly total: number;
  readonly isBackward: boolean;
  readonly endedName: string;
}

export const nameOf = (label: PathNode["label"]): string => label ?? "Other";

export function stepTitle(step: number, isBackward: boolean): string {
  if (step === 0) return isBackward ? "End" : "Start";
  return `${step} ${step === 1 ? "step" : "steps"} ${isBackward ? "before" : "after"}`;
}

export function stepsOf({ label: side, answer: { query, nodes, links }, previous }: Side<PathsAnswer>): Steps {
  const isBackward = directionOf(query) === "end";
  const endedName = isBackward ? "Began" : "Ended";
  const anchor = selectorLabel((query.start ?? query.end) as SelectorQuery);
  const at = (step: number, all = nodes): PathNode[] => all.filter((node) => node.step === step);
  const sum = (some: PathNode[], field: "people" | "ended"): number => some.reduce((n, node) => n + node[field], 0);
  const total = sum(at(0), "people");

  function stepOf(step: number): Step {
    const title = stepTitle(step, isBackward);
    const place = step === 0 ? `at the ${title.toLowerCase()}` : `${title} ${anchor}`;
    const earlier = previous && at(step, previous.nodes);
    const behind = (what: string, focus: { label?: string | null; ended?: true }): PeopleBehind => ({
      title: joinWithDots(`${what}, ${place}`, side),
      question: { of: query, step, ...focus },
    });
    /** A label that the period before lacks may be hidden in its "Other". */
    function before(label: string | null, field: "people" | "ended"): Count["before"] {
      if (!earlier) return undefined;
      if (label === null) return null;
      return earlier.find((node) => node.label === label)?.[field] ?? (earlier.some(isOther) ? null : 0);
    }
    const nodeOf = ({ label, people, ended }: PathNode): StepNode => ({
      ...{ step, label, people, name: nameOf(label), share: people / total },
      before: before(label, "people"),
      behind: behind(nameOf(label), { label }),
      ended: {
        people: ended,
        before: before(label, "ended"),
        behind: behind(`${endedName} at ${nameOf(label)}`, { label, ended: true }),
      },
      links: links.filter((link) => link.step === step && link.from === label),
    });
    const own = at(step).sort((a, b) => Number(isOther(a)) - Number(isOther(b)));
    const ended = { people: sum(own, "ended"), before: earlier && sum(earlier, "ended") };
    return { title, nodes: own.map(nodeOf), ended: { ...ended, behind: behind(endedName, { ended: true }) } };
  }

  return { steps: [...new Set(nodes.map(({ step }) => step))].map(stepOf), total, isBackward, endedName };
}

function isOther({ label }: PathNode): boolean {
  return label === null;
}
