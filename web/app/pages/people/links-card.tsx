import { type ReactNode, useState } from "react";
import type { PersonDetails, PersonLink } from "../../../../src/engines/readers/people.ts";
import { useProject } from "../../api/project.ts";
import { Button } from "../../kit/button.tsx";
import { Badge, Card, type Tone } from "../../kit/layout.tsx";
import { dateIn, formatDate, formatInstant } from "../../lib/dates.ts";
import { useHref } from "../../lib/location.ts";
import { GrowingList } from "./first-few.tsx";
import { UnlinkDialog } from "./unlink-dialog.tsx";

const STATUSES: Record<PersonLink["status"], { label: string; tone: Tone; effect: string }> = {
  followed: { label: "Joined", tone: "good", effect: "They count as one person." },
  redundant: {
    label: "Redundant",
    tone: "plain",
    effect: "Other links already make them one person, so this changes nothing.",
  },
  refused: {
    label: "Refused",
    tone: "warning",
    effect: "They stay apart, because an id belongs to the first user it was linked to. Shared devices cause this.",
  },
  removed: { label: "Removed", tone: "plain", effect: "That was undone by hand, and no longer joins them." },
};

const CAUSES: Record<PersonLink["kind"], string> = {
  anonymous: "was seen with",
  user: "was made an alias of",
  merge: "was merged with",
};

export function LinksCard({ person, onUnlinked }: { person: PersonDetails; onUnlinked(): void }): ReactNode {
  const { can, timezone } = useProject();
  const href = useHref();
  const [unlinking, setUnlinking] = useState<PersonLink | null>(null);
  const own = new Set([...person.userIds, ...person.anonymousIds]);
  const named = (id: string): ReactNode => (own.has(id) ? <b>{id}</b> : <a href={href("person", { id })}>{id}</a>);
  return (
    <Card title="Links">
      {person.links.length === 0 ? (
        <p className="muted">No other id has been linked to this one.</p>
      ) : (
        <GrowingList items={withoutTwins(person.links)} className="stack">
          {(link) => (
            <li key={keyOf(link)} className="stack tight person-link">
              <div className="row">
                <Badge tone={STATUSES[link.status].tone}>{STATUSES[link.status].label}</Badge>
                <time className="muted small" dateTime={link.time} title={formatInstant(link.time, timezone)}>
                  {formatDate(dateIn(timezone, link.time))}
                </time>
                {can("admin") && link.status !== "removed" && (
                  <Button
                    tone="quiet"
                    aria-label={`Unlink ${link.from} from ${link.to}`}
                    onPress={() => setUnlinking(link)}
                  >
                    Unlink
                  </Button>
                )}
              </div>
              <p>
                {named(link.from)} {CAUSES[link.kind]} {named(link.to)}.{" "}
                <span className="muted">{STATUSES[link.status].effect}</span>
              </p>
            </li>
          )}
        </GrowingList>
      )}
      {unlinking && <UnlinkDialog link={unlinking} onUnlinked={onUnlinked} onClose={() => setUnlinking(null)} />}
    </Card>
  );
}

function keyOf({ kind, from, to }: PersonLink): string {
  return JSON.stringify([kind, from, to]);
}

/** An alias links its id both as a user id and as an anonymous id. If both have one status, only one is listed. */
function withoutTwins(links: readonly PersonLink[]): PersonLink[] {
  const statuses = new Map(links.map((link) => [keyOf(link), link.status]));
  return links.filter(
    (link) => link.kind !== "anonymous" || statuses.get(keyOf({ ...link, kind: "user" })) !== link.status,
  );
}
