import type { ReactNode } from "react";
import { selectorLabel } from "../../../src/query/expr/labels.ts";
import { type FilterMove, selectorAt, type Warning } from "../../../src/query/warning.ts";
import { Button } from "../kit/button.tsx";
import { Notice } from "../kit/states.tsx";
import { withoutCommands } from "../lib/error-wording.ts";

interface WarningsProps {
  readonly answer: { readonly query: object; readonly warnings: readonly Warning[] };
  /** Only beside a builder, and only while the answer is of the question in it. */
  onMoveFilter?(move: FilterMove): void;
}

/** An answer's warnings. One about a common filter offers to move it to the events that have its property. */
export function Warnings({ answer: { query, warnings }, onMoveFilter }: WarningsProps): ReactNode {
  return warnings.map(({ message, move }) => (
    <Notice key={message} tone="warning">
      <div className="row spread">
        <span>{withoutCommands(message)}</span>
        {move && onMoveFilter && (
          <Button onPress={() => onMoveFilter(move)}>
            <span className="clipped">Move the filter to {targetsOf(query, move)}</span>
          </Button>
        )}
      </div>
    </Notice>
  ));
}

function targetsOf(query: object, { to }: FilterMove): string {
  const labels = new Set(to.map((path) => selectorLabel({ event: selectorAt(query, path).event, filters: [] })));
  return labels.size > 2 ? "the events that have it" : [...labels].join(" and ");
}
