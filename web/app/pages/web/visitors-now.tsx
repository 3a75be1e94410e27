import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { FunnelAnswer } from "../../../../src/query/kinds/funnel/present.ts";
import { PeopleLink } from "../../answers/people-sheet.tsx";
import { useCall } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { formatNumber } from "../../lib/format.ts";
import { NOW_MINUTES, nowQuestion, type WebView } from "./questions.ts";

const REFRESH_MS = 15_000;

/** It shows nothing while the server does not answer, as an old number would pass for the present. */
export function VisitorsNow({ view }: { view: WebView }): ReactNode {
  const call = useCall();
  const { data, isError } = useQuery({
    queryKey: ["project", useProject().name, "visitors now", nowQuestion(view, 0)],
    queryFn: ({ signal }) =>
      call("POST /api/query", nowQuestion(view, Date.now()), { signal }) as Promise<FunnelAnswer>,
    refetchInterval: REFRESH_MS,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  if (!data || isError) return null;
  const { pending } = data.steps[1];
  const title = `Visitors in the last ${NOW_MINUTES} minutes`;
  return (
    <span className="web-now" data-live={pending > 0}>
      <PeopleLink to={{ title, question: { of: data.query, step: 2, outcome: "pending" } }}>
        <b>{formatNumber(pending)}</b> on the site now
      </PeopleLink>
    </span>
  );
}
