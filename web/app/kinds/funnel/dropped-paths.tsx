import type { ReactNode } from "react";
import { terseJson } from "../../../../src/query/dashboard-paths.ts";
import type { FunnelQuery } from "../../../../src/query/kinds/funnel/schema.ts";
import type { PathsQuestion } from "../../../../src/query/kinds/paths/schema.ts";
import { useHref } from "../../lib/location.ts";

/** Opens the paths, from the step before, of those who dropped at this one. Steps are counted from 0. */
export function DroppedPathsLink({ query, step }: { query: FunnelQuery; step: number }): ReactNode {
  const href = useHref();
  return (
    <a className="dropped-paths tiny" href={href("paths", { q: terseJson(droppedPaths(query, step)) })}>
      What did those who dropped do instead?
    </a>
  );
}

function droppedPaths(query: FunnelQuery, step: number): Omit<PathsQuestion, "kind"> {
  const { unit, from, to, timezone, window, sessionTimeout, everyone } = query;
  const { event, filters, first, name } = query.steps[step - 1];
  const of = { ...query, breakdown: [], breakdownBy: undefined, interval: undefined };
  return {
    // The funnel's filters may suit only its steps, so they are kept off the events that follow. Beside `first`, they
    // would change which event is the first.
    start: { event, filters: first ? filters : [...filters, ...query.filters], first, name },
    filters: [{ among: { of, step: step + 1, outcome: "dropped" } }],
    ...{ unit, from, to, timezone, window, sessionTimeout, everyone },
  };
}
