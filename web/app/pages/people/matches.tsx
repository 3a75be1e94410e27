import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, Download, SearchX, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ListedUnit } from "../../../../src/query/browse.ts";
import type { Listed, PeopleResult } from "../../../../src/query/people.ts";
import { useCall } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { useNouns } from "../../api/units.ts";
import { ErrorNotice } from "../../forms/field-errors.tsx";
import { Button, LinkButton } from "../../kit/button.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { formatNumber, formatPeople } from "../../lib/format.ts";
import { useHref } from "../../lib/location.ts";
import { downloadPeople } from "../../people/download-people.ts";
import { PeopleTable } from "../../people/people-table.tsx";
import { formatValue } from "../../people/values.ts";

const PAGE_SIZE = 25;
const DOWNLOAD_PAGE_SIZE = 50_000;

interface Search {
  readonly text: string;
  readonly property: string | undefined;
}

interface MatchesProps extends Search {
  /** Left out for people. */
  readonly unit?: ListedUnit;
  /** The address of the same search in all properties. */
  readonly everywhere: string;
}

/** The people or the keys that a search finds, a page at a time. */
export function Matches(props: MatchesProps): ReactNode {
  const { unit, everywhere: _, ...search } = props;
  const nouns = useNouns(unit);
  const { name: project } = useProject();
  const call = useCall();
  // The cursors that led to this page. They count only for the search that gave them.
  const key = JSON.stringify(search);
  const [trail, setTrail] = useState({ key, cursors: [] as string[] });
  if (trail.key !== key) setTrail({ key, cursors: [] });
  const cursors = trail.key === key ? trail.cursors : [];

  const readPage = (limit: number, cursor?: string, signal?: AbortSignal): Promise<PeopleResult<Listed>> =>
    unit
      ? call("GET /api/units/keys", { unit: unit.property, scope: unit.scope, ...search, limit, cursor }, { signal })
      : call("GET /api/people", { ...search, limit, cursor }, { signal });
  const found = useQuery({
    queryKey: ["project", project, "matches", unit, search, cursors.at(-1)],
    queryFn: ({ signal }) => readPage(PAGE_SIZE, cursors.at(-1), signal),
    placeholderData: keepPreviousData,
  });
  const download = useMutation({
    mutationFn: () =>
      downloadPeople(`${project}-${nouns.plural}`, unit, (cursor) => readPage(DOWNLOAD_PAGE_SIZE, cursor ?? undefined)),
  });
  const turnTo = (next: string[]): void => {
    if (!found.isPlaceholderData) setTrail({ key, cursors: next });
  };
  return (
    <Loaded query={found} height="28rem">
      {({ total, people, cursor }) =>
        total === 0 ? (
          <NoMatches {...props} />
        ) : (
          <>
            <div className="row spread">
              <strong role="status">{formatPeople(total, nouns)}</strong>
              <Button icon={Download} isPending={download.isPending} onPress={() => download.mutate()}>
                {download.isPending ? "Preparing…" : "Download CSV"}
              </Button>
            </div>
            <ErrorNotice error={download.error} />
            {people.every(({ properties }) => Object.keys(properties).length === 0) && (
              <p className="muted">
                No properties have been set for these {nouns.plural}. Open one to see what they did.
              </p>
            )}
            <PeopleTable {...{ people, unit }} leading={searchedProperties(people, search)} />
            {(cursor !== null || cursors.length > 0) && (
              <nav className="row spread" aria-label={`Pages of ${nouns.plural}`}>
                <span className="muted numeric">
                  Page {formatNumber(cursors.length + 1)} of {formatNumber(Math.ceil(total / PAGE_SIZE))}
                </span>
                <div className="row">
                  <Button
                    icon={ChevronLeft}
                    isDisabled={cursors.length === 0}
                    onPress={() => turnTo(cursors.slice(0, -1))}
                  >
                    Previous
                  </Button>
                  <Button isDisabled={cursor === null} onPress={() => cursor && turnTo([...cursors, cursor])}>
                    Next
                    <ChevronRight />
                  </Button>
                </div>
              </nav>
            )}
          </>
        )
      }
    </Loaded>
  );
}

/** The properties that show why these people were found. */
function searchedProperties(people: readonly Listed[], { text, property }: Search): string[] {
  if (property !== undefined) return [property];
  if (text === "") return [];
  return people
    .flatMap(({ properties }) => Object.entries(properties))
    .filter(([, value]) => formatValue(value).toLowerCase().includes(text.toLowerCase()))
    .map(([name]) => name);
}

function NoMatches({ unit, text, property, everywhere }: MatchesProps): ReactNode {
  const { plural } = useNouns(unit);
  const { can } = useProject();
  const href = useHref();
  if (text === "") {
    const action = can("admin") && <LinkButton href={href("start")}>Add data</LinkButton>;
    return (
      <Empty icon={Users} title={`No ${plural} yet`} action={action}>
        {unit
          ? `They appear here once they have records, or once ${unit.scope === "event" ? "events" : "people"} have the property ${unit.property}.`
          : "People appear here once events arrive with a user id or an anonymous id."}
      </Empty>
    );
  }
  const action = property && <LinkButton href={everywhere}>Look everywhere</LinkButton>;
  return (
    <div role="status">
      <Empty icon={SearchX} title={unit ? `No ${plural} match` : "Nobody matches"} action={action}>
        {unit ? "None" : "No one"} has “{text}” in {property ?? (unit ? "a key or a property" : "an id or a property")}.
      </Empty>
    </div>
  );
}
