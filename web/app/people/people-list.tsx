import { hashKey, useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Download, Users } from "lucide-react";
import type { ReactNode } from "react";
import type { PeopleQuestion } from "../../../src/query/kinds/people/schema.ts";
import { QUESTION_LIMITS } from "../../../src/query/limits.ts";
import type { Listed, PeopleResult } from "../../../src/query/people.ts";
import type { Warning } from "../../../src/query/warning.ts";
import { useCall } from "../api/hooks.ts";
import { useProject } from "../api/project.ts";
import { useNouns } from "../api/units.ts";
import { ErrorNotice } from "../forms/field-errors.tsx";
import { Button } from "../kit/button.tsx";
import { Empty, Loaded } from "../kit/states.tsx";
import { formatPeople } from "../lib/format.ts";
import { CutHistory } from "./cut-history.tsx";
import { downloadPeople } from "./download-people.ts";
import { unitOf } from "./keys.ts";
import { PeopleTable } from "./people-table.tsx";

const PAGE_SIZE = 50;

type Page = PeopleResult<Listed> & { readonly warnings: readonly Warning[] };

interface PeopleListProps {
  readonly question: PeopleQuestion;
  readonly fileName?: string;
  /** More buttons, beside the download. */
  readonly actions?: ReactNode;
  /** What to say if it lists nobody. */
  readonly children: string;
}

export function PeopleList({ question, fileName, actions, children }: PeopleListProps): ReactNode {
  const call = useCall();
  const unit = unitOf(question);
  const nouns = useNouns(unit);
  const readPage = (limit: number, cursor: string | null, signal?: AbortSignal): Promise<Page> =>
    call("POST /api/query", { ...question, limit, cursor }, { signal }) as Promise<Page>;
  const list = useInfiniteQuery({
    queryKey: ["project", useProject().name, "people behind", unit, question],
    queryFn: ({ pageParam, signal }) => readPage(PAGE_SIZE, pageParam, signal),
    initialPageParam: null as string | null,
    getNextPageParam: ({ cursor }) => cursor,
    // Another unit's rows would be drawn as this one's.
    placeholderData: (last, query) => (hashKey([query?.queryKey[3]]) === hashKey([unit]) ? last : undefined),
  });
  const download = useMutation({
    mutationFn: () =>
      downloadPeople(fileName ?? nouns.plural, unit, (cursor) => readPage(QUESTION_LIMITS.peoplePerPage, cursor)),
  });
  return (
    <Loaded query={list} height="20rem">
      {({ pages }) => (
        <>
          <CutHistory answers={pages} />
          {pages[0].total === 0 ? (
            <Empty icon={Users} title={unit ? `No ${nouns.plural}` : "Nobody"}>
              {children}
            </Empty>
          ) : (
            <>
              <div className="row spread">
                <p className="figure" role="status">
                  {formatPeople(pages[0].total, nouns)}
                </p>
                <div className="row">
                  {actions}
                  <Button icon={Download} isPending={download.isPending} onPress={() => download.mutate()}>
                    Download CSV
                  </Button>
                </div>
              </div>
              <ErrorNotice error={download.error} />
              <PeopleTable
                people={pages.flatMap(({ people }) => people)}
                unit={unit}
                funnel={question.of?.kind === "funnel" ? question.of : undefined}
              />
              {list.hasNextPage && (
                <Button isPending={list.isFetchingNextPage} onPress={() => list.fetchNextPage()}>
                  Show more
                </Button>
              )}
            </>
          )}
        </>
      )}
    </Loaded>
  );
}
