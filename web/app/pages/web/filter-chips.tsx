import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useHrefAfter, type WebState } from "./address.ts";
import { FACET_NAMES, valueLabel } from "./facet-names.tsx";
import type { Facet } from "./questions.ts";

/** The page's filters. A click on one removes it. */
export function FilterChips({ state }: { state: WebState }): ReactNode {
  const hrefAfter = useHrefAfter(state);
  const { filters = {}, goal } = state;
  const chips = (Object.entries(filters) as [Facet, string | null][]).map(([facet, value]) => ({
    name: FACET_NAMES[facet].one,
    text: valueLabel(facet, value),
    href: hrefAfter({ filters: { ...filters, [facet]: undefined } }),
  }));
  if (goal !== undefined) chips.push({ name: "Goal", text: goal, href: hrefAfter({ goal: undefined }) });
  if (chips.length === 0) return null;
  return (
    <nav className="row web-filters" aria-label="Filters">
      {chips.map(({ name, text, href }) => (
        <a key={name} className="web-chip" href={href} aria-label={`Remove the filter ${name} is ${text}`}>
          <span className="clipped" title={text}>
            {name} is <b>{text}</b>
          </span>
          <X />
        </a>
      ))}
      {chips.length > 1 && (
        <a className="small" href={hrefAfter({ filters: undefined, goal: undefined })}>
          Clear all
        </a>
      )}
    </nav>
  );
}
