import type { ReactNode } from "react";
import { useProject } from "../api/project.ts";
import { MadeBy } from "../kit/made-by.tsx";
import { Notice } from "../kit/states.tsx";
import { formatInstant } from "../lib/dates.ts";
import { useReportHref } from "../reports/report-href.ts";
import { type SavedState, useSaved } from "./hooks.ts";

// A page with a saved question's name may show an edited or an older version of it. These notes say so.

/** A line in every state, so that the first edit moves nothing on the page. */
export function SavedLine({ status, saved, origin }: SavedState): ReactNode {
  const href = useReportHref()(saved.report, saved);
  const board = useSaved().data?.boards.find(({ id }) => id === origin.board);
  if (status === "same")
    return (
      <>
        A saved question. <MadeBy of={saved} />
      </>
    );
  return (
    <>
      {board && `Opened with the dates and filters of the board “${board.name}”. `}
      This differs from <a href={href}>what is saved</a>.
    </>
  );
}

export function OutdatedNotice({ status, saved }: SavedState): ReactNode {
  const { timezone } = useProject();
  const href = useReportHref()(saved.report, saved);
  return (
    status === "outdated" && (
      <Notice tone="warning">
        <p>
          The saved question was last changed on {formatInstant(saved.updatedAt, timezone)}, and this page does not show
          that version. <a href={href}>Open the saved question</a>
        </p>
      </Notice>
    )
  );
}
