import "./person-page.css";
import { Merge, Trash2, UserX } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { PersonDetails } from "../../../../src/engines/readers/people.ts";
import type { EraseRequest } from "../../../../src/library/erase.ts";
import { ApiError } from "../../api/client.ts";
import { useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { Button, LinkButton } from "../../kit/button.tsx";
import { Card, Page } from "../../kit/layout.tsx";
import { useDialog } from "../../kit/overlays.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { navigate, useHref, useLocation } from "../../lib/location.ts";
import { attemptIn } from "../../people/attempt.ts";
import { EraseDialog } from "../../people/erase-dialog.tsx";
import { ExportButton } from "./export-button.tsx";
import { IdsCard } from "./ids-card.tsx";
import { KeysCards } from "./keys-cards.tsx";
import { LinksCard } from "./links-card.tsx";
import { MergeDialog } from "./merge-dialog.tsx";
import { PropertyList } from "./property-list.tsx";
import { Timeline } from "./timeline.tsx";

export function PersonPage(): ReactNode {
  const href = useHref();
  // The dialog is held here because the profile unmounts as soon as the person is erased.
  const [dialog, open] = useDialog();
  const showPeople = (): void => navigate(href("people"), { replace: true });
  const onErase = (request: EraseRequest): void =>
    open((close) => <EraseDialog request={request} onErased={showPeople} onClose={close} />);
  return (
    <>
      <Person onErase={onErase} />
      {dialog}
    </>
  );
}

function Person({ onErase }: { onErase(request: EraseRequest): void }): ReactNode {
  const id = useLocation().params.get("id")?.trim() ?? "";
  const href = useHref();
  const person = useRead("GET /api/person", { id }, { enabled: id !== "" });
  if (id === "" || (person.error instanceof ApiError && person.error.code === "unknown_id")) {
    const action = <LinkButton href={href("people", { q: id })}>Search people</LinkButton>;
    return (
      <Page title="Person">
        <div className="card">
          <Empty icon={UserX} title="Nobody has this id" action={action}>
            {id === "" ? "The address names no one." : `“${id}” is not a user id or an anonymous id in this project.`}
          </Empty>
        </div>
      </Page>
    );
  }
  return (
    <Loaded query={person} height="32rem">
      {(details) => <Profile key={id} id={id} person={details} onErase={onErase} />}
    </Loaded>
  );
}

function Profile({
  id,
  person,
  onErase,
}: {
  id: string;
  person: PersonDetails;
  onErase(request: EraseRequest): void;
}): ReactNode {
  const { can } = useProject();
  const href = useHref();
  const { params } = useLocation();
  const [isMerging, setMerging] = useState(false);
  const userId = mainUserId(person, id);
  const whom = userId === undefined ? { anonymousIds: [person.anonymousIds[0]] } : { userIds: [userId] };
  // A `personId` or an anonymous id in the address may go with the part that is unlinked.
  const stayWithUser = (): void => navigate(href("person", { id: userId ?? id }), { replace: true });
  return (
    <Page
      title={userId ?? person.anonymousIds[0]}
      subtitle={userId === undefined && "Anonymous: not linked to any user."}
      actions={
        can("admin") && (
          <>
            {userId !== undefined && (
              <Button icon={Merge} onPress={() => setMerging(true)}>
                Merge with another user
              </Button>
            )}
            <ExportButton whom={whom} />
            <Button icon={Trash2} onPress={() => onErase(whom)}>
              Erase
            </Button>
          </>
        )
      }
    >
      <div className="person-layout">
        <div className="stack">
          <Card title="Properties">
            <PropertyList properties={person.properties} none="No properties have been set for this person." />
          </Card>
          <KeysCards person={person} />
        </div>
        <Timeline of={{ person: id }} noun="person" attempt={attemptIn(params)} />
        <div className="stack">
          <IdsCard person={person} />
          <LinksCard person={person} onUnlinked={stayWithUser} />
        </div>
      </div>
      {isMerging && userId !== undefined && (
        <MergeDialog person={person} userId={userId} onMerged={stayWithUser} onClose={() => setMerging(false)} />
      )}
    </Page>
  );
}

/** The one that was asked for, or else one that is not merely an alias of another. */
function mainUserId({ userIds, links }: PersonDetails, asked: string): string | undefined {
  if (userIds.includes(asked)) return asked;
  const aliases = new Set(
    links.flatMap(({ kind, status, from }) => (kind === "user" && status === "followed" ? from : [])),
  );
  return userIds.find((userId) => !aliases.has(userId)) ?? userIds[0];
}
