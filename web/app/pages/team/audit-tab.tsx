import { keepPreviousData, useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Download, ScrollText } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AuditEntry, AuditPage } from "../../../../src/store/folder/audit-log.ts";
import { useCall } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { ErrorNotice } from "../../forms/field-errors.tsx";
import { Checkbox, optionsOf, RadioButtons, SearchField } from "../../forms/fields.tsx";
import { Button } from "../../kit/button.tsx";
import { Badge, Card } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { Table } from "../../kit/table.tsx";
import { formatInstant } from "../../lib/dates.ts";
import { downloadCsv } from "../../lib/download.ts";
import { useDebounced } from "../../lib/use-debounced.ts";

type Action = AuditEntry["action"];

const PAGE_SIZE = 50;
const DOWNLOAD_PAGE_SIZE = 10_000;
const ACTIONS: Readonly<Record<Action | "all", string>> = {
  all: "All",
  changed: "Changed",
  erased: "Erased",
  exported: "Exported",
};

export function AuditTab(): ReactNode {
  const { name, timezone, can } = useProject();
  const call = useCall();
  const [typed, setTyped] = useState("");
  const [action, setAction] = useState<Action | "all">("all");
  const [hasAllProjects, setAllProjects] = useState(false);
  const search = {
    text: useDebounced(typed.trim()) || undefined,
    action: action === "all" ? undefined : action,
    projects: hasAllProjects ? "all" : "this",
  } as const;
  const readPage = (limit: number, cursor?: number, signal?: AbortSignal): Promise<AuditPage> =>
    call("GET /api/audit", { ...search, limit, cursor }, { signal });
  const log = useInfiniteQuery({
    queryKey: ["project", name, "audit", search],
    queryFn: ({ pageParam, signal }) => readPage(PAGE_SIZE, pageParam, signal),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ cursor }) => cursor,
    placeholderData: keepPreviousData,
  });
  const download = useMutation({ mutationFn: () => downloadLog((cursor) => readPage(DOWNLOAD_PAGE_SIZE, cursor)) });
  const entries = log.data?.pages.flatMap((page) => page.entries) ?? [];
  return (
    <Card
      title="Audit log"
      subtitle={`Who changed, erased or exported what. Times are in ${timezone.replaceAll("_", " ")}.`}
      actions={
        entries.length > 0 && (
          <Button icon={Download} isPending={download.isPending} onPress={() => download.mutate()}>
            Download CSV
          </Button>
        )
      }
    >
      <div className="row">
        <div className="team-search">
          <SearchField
            label="Search the log"
            placeholder="Who, what, or a person's whole id"
            value={typed}
            onChange={setTyped}
          />
        </div>
        <RadioButtons label="Action" options={optionsOf(ACTIONS)} value={action} onChange={setAction} />
        {can("owner") && <Checkbox label="All projects" value={hasAllProjects} onChange={setAllProjects} />}
      </div>
      <ErrorNotice error={download.error} />
      <Loaded query={log} height="16rem">
        {() =>
          entries.length > 0 ? (
            <EntryTable entries={entries} showsProject={hasAllProjects} />
          ) : search.text || search.action ? (
            <Empty icon={ScrollText} title="No entry matches">
              {search.text &&
                "The log does not hold people's ids, so only a whole id finds the entries about a person."}
            </Empty>
          ) : (
            <Empty icon={ScrollText} title="Nothing is in the log yet" />
          )
        }
      </Loaded>
      {log.hasNextPage && (
        <Button isPending={log.isFetchingNextPage} onPress={() => log.fetchNextPage()}>
          Show more
        </Button>
      )}
    </Card>
  );
}

function EntryTable({ entries, showsProject }: { entries: readonly AuditEntry[]; showsProject: boolean }): ReactNode {
  const { timezone } = useProject();
  return (
    <Table label="Audit log" className="team-log">
      <thead>
        <tr>
          <th scope="col" className="team-wide">
            When
          </th>
          <th scope="col" className="team-wide">
            Who
          </th>
          <th scope="col">What</th>
        </tr>
      </thead>
      <tbody>
        {entries.map(({ time, by, action, what, project }, i) => (
          <tr key={String(i)}>
            <td className="team-wide unbroken numeric muted">{formatInstant(time, timezone)}</td>
            <td className="team-wide breakable">{by}</td>
            <td className="breakable">
              {what}{" "}
              {action !== "changed" && <Badge tone={action === "erased" ? "bad" : "accent"}>{ACTIONS[action]}</Badge>}
              {showsProject && <p className="muted small">{project === null ? "Whole server" : `In ${project}`}</p>}
              <p className="muted small team-narrow">
                {formatInstant(time, timezone)} · {by}
              </p>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

/** Reads every page, and saves them as one CSV file. */
async function downloadLog(readPage: (cursor?: number) => Promise<AuditPage>): Promise<void> {
  const pages: AuditPage["entries"][] = [];
  let cursor: number | undefined;
  do {
    const page = await readPage(cursor);
    pages.push(page.entries);
    cursor = page.cursor ?? undefined;
  } while (cursor !== undefined);
  const columns = ["time", "project", "by", "action", "what"] as const;
  downloadCsv("audit-log", [columns, ...pages.flat().map((entry) => columns.map((column) => entry[column]))]);
}
