import "./people-sheet.css";
import { BookmarkPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DEFINITION_LIMITS } from "../../../src/query/definitions/schema.ts";
import type { AmongFilter } from "../../../src/query/expr/schema.ts";
import type { PeopleQuestion } from "../../../src/query/kinds/people/schema.ts";
import { useProject } from "../api/project.ts";
import { Button } from "../kit/button.tsx";
import { Dialog } from "../kit/overlays.tsx";
import { navigate, useLocation } from "../lib/location.ts";
import { NewSegmentDialog } from "../people/new-segment-dialog.tsx";
import { PeopleList } from "../people/people-list.tsx";

/** The people behind one number: the title of their list, and the question that lists them. */
export interface PeopleBehind {
  readonly title: string;
  readonly question: Omit<PeopleQuestion, "kind">;
}

/** Opens their list as an entry of the browser's history, so that Back from a person's page finds it again. */
export function openPeople(behind: PeopleBehind): void {
  navigate(location.href, { state: { behind } });
}

/** A number that opens the list of its people. */
export function PeopleLink({ to, children }: { to: PeopleBehind; children: ReactNode }): ReactNode {
  return (
    <button type="button" className="people-link" title={`See the people: ${to.title}`} onClick={() => openPeople(to)}>
      {children}
    </button>
  );
}

export function PeopleSheet(): ReactNode {
  const { behind } = (useLocation().state ?? {}) as { behind?: PeopleBehind };
  return (
    behind && (
      <Dialog title={behind.title} isSheet onClose={() => history.back()}>
        <PeopleList question={{ kind: "people", ...behind.question }} actions={<SaveAsSegment {...behind} />}>
          No person is behind this number. Events that came without any id belong to nobody.
        </PeopleList>
      </Dialog>
    )
  );
}

function SaveAsSegment({ title, question }: PeopleBehind): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (!useProject().canChange) return null;
  // `of` is the query of an answer, so its dates are fixed.
  const { properties: _, ...among } = question;
  return (
    <>
      <Button icon={BookmarkPlus} onPress={() => setOpen(true)}>
        Save as segment
      </Button>
      {isOpen && (
        <NewSegmentDialog
          title="Save as segment"
          description={title.slice(0, DEFINITION_LIMITS.descriptionLength)}
          filter={{ among } as AmongFilter}
          onClose={() => setOpen(false)}
        >
          <p className="breakable">{title}</p>
          <p className="muted">The segment keeps these dates. Events that arrive late for them still count.</p>
        </NewSegmentDialog>
      )}
    </>
  );
}
