import { BookmarkPlus } from "lucide-react";
import { terseJson } from "../../../../src/query/dashboard-paths.ts";
import { type Filter, filtersSchema } from "../../../../src/query/expr/schema.ts";
import { rewriteNodes } from "../../../../src/query/expr/walk.ts";
import type { ReportAnswer } from "../../answers/view.ts";
import { useGlossary } from "../../api/definitions.ts";
import { useProject } from "../../api/project.ts";
import { fitsSegment } from "../../builder/segment-filters.ts";
import type { MenuEntry } from "../../kit/overlays.tsx";
import { navigate, useHref } from "../../lib/location.ts";

/** Offers to start a segment from the question's filters, if a segment can hold them all. */
export function useSegmentEntries(query: ReportAnswer["query"] | undefined): MenuEntry[] {
  const [glossary, { can }, href] = [useGlossary(), useProject(), useHref()];
  if (!query || !glossary || !can("analyst")) return [];
  const { unit, filters, from, to } = query;
  const isNew = filters.length > 1 || filters.some((filter) => !("segment" in filter));
  if (!isNew || !filters.every((filter) => fitsSegment(filter, unit, glossary))) return [];
  // A segment has no dates of its own, so each `did` that looked at the question's gets them.
  const dated = (filter: Filter): Filter =>
    "did" in filter && !(filter.from ?? filter.to ?? filter.last ?? filter.ever ?? filter.after)
      ? { ...filter, from, to }
      : filter;
  const segment = { unit, filters: rewriteNodes(filtersSchema, filters, { filter: dated }) };
  const onAction = (): void => navigate(href("segment", { q: terseJson(segment) }));
  return [{ label: "Save filters as segment", icon: BookmarkPlus, onAction }];
}
