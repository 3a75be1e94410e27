import "./people-sheet.css";
import { BookmarkPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { DEFINITION_LIMITS } from "../../../src/query/definitions/schema.ts";
import type { Filter } from "../../../src/query/expr/schema.ts";
import type { PeopleQuestion } from "../../../src/query/kinds/people/schema.ts";
import { useProject } from "../api/project.ts";
import { useNouns } from "../api/units.ts";
import { Button } from "../kit/button.tsx";
import { Dialog } from "../kit/overlays.tsx";
import { navigate, useLocation } from "../lib/location.ts";
import { unitOf } from "../people/keys.ts";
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

/** A number that opens the list of its people. For a viewer it is just the number. */
export function PeopleLink({ to, children }: { to: PeopleBehind; children: ReactNode }): ReactNode {
  const { plural } = useNouns(unitOf(to.question));
  const { can, isPublic } = useProject();
  // A public answer lacks the events and filters that a title spells out.
  if (!can("read"))
    return (
      <span className="numeric" title={isPublic ? undefined : to.title}>
        {children}
      </span>
    );
  return (
    <button
      type="button"
      className="people-link"
      title={`See the ${plural}: ${to.title}`}
      onClick={() => openPeople(to)}
    >
      {children}
    </button>
  );
}

export function PeopleSheet(): ReactNode {
  const { behind } = (useLocation().state ?? {}) as { behind?: PeopleBehind };
  const { unit, singular } = useNouns(behind && unitOf(behind.question));
  return (
    behind && (
      <Dialog title={behind.title} isSheet onClose={() => history.back()}>
        <PeopleList question={{ kind: "people", ...behind.question }} actions={<SaveAsSegment {...behind} />}>
          {unit
            ? `No ${singular} is behind this number. Events that came without one belong to none.`
            : "No person is behind this number. Events that came without any id belong to nobody."}
        </PeopleList>
      </Dialog>
    )
  );
}

function SaveAsSegment({ title, question }: PeopleBehind): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (!useProject().can("analyst")) return null;
  // `of` is the query of an answer, so its dates are fixed.
  const { properties: _, ...among } = question;
  const filter = (question.of ? { among } : { all: question.filters }) as Filter;
  return (
    <>
      <Button icon={BookmarkPlus} onPress={() => setOpen(true)}>
        Save as segment
      </Button>
      {isOpen && (
        <NewSegmentDialog
          title="Save as segment"
          description={title.slice(0, DEFINITION_LIMITS.descriptionLength)}
          filter={filter}
          unit={unitOf(question)}
          onClose={() => setOpen(false)}
        >
          <p className="breakable">{title}</p>
          {question.of && (
            <p className="muted">The segment keeps these dates. Events that arrive late for them still count.</p>
          )}
        </NewSegmentDialog>
      )}
    </>
  );
}
