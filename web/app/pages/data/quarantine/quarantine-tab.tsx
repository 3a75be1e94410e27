import "./quarantine.css";
import { Ban, CircleCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeQuarantined } from "../../../../../src/store/quarantine/describe.ts";
import type { QuarantineCounts } from "../../../../../src/store/quarantine/listing.ts";
import { useRead, useWrite } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { ErrorNotice } from "../../../forms/field-errors.tsx";
import { Button } from "../../../kit/button.tsx";
import { Card } from "../../../kit/layout.tsx";
import { Empty, Loaded, Notice } from "../../../kit/states.tsx";
import { Table } from "../../../kit/table.tsx";
import { useHref } from "../../../lib/location.ts";
import { Paged } from "../tables/long-list.tsx";
import { BlockDialog, type Review, ReviewDialog } from "./dialogs.tsx";
import { ActionsCell, ErasureRequests, HeadingRow, HeldEvents, HeldLinks } from "./lists.tsx";

const MOST_LISTED = 1_000;

export function QuarantineTab(): ReactNode {
  const [review, setReview] = useState<Review>();
  const [search, setSearch] = useState("");
  return (
    <Loaded query={useRead("GET /api/quarantine", { limit: MOST_LISTED, search }, { keepsLast: true })} height="16rem">
      {(list) => (
        <>
          {list.counts.erasureRequests > 0 && <ErasureRequests list={list} onReview={setReview} />}
          {list.counts.events > 0 && (
            <HeldEvents search={search} onSearch={setSearch} list={list} onReview={setReview} />
          )}
          {list.counts.links > 0 && <HeldLinks list={list} onReview={setReview} />}
          {isEmpty(list.counts) && (
            <Card title="Held back">
              <Empty icon={CircleCheck} title="Nothing is held back">
                Anyone can send with the write key, so a flood of new event names, a link that would join many users and
                a request to delete someone all wait here for you.
              </Empty>
            </Card>
          )}
          <BlockedNames names={list.blockedNames} />
          {review && <ReviewDialog review={review} onClose={() => setReview(undefined)} />}
        </>
      )}
    </Loaded>
  );
}

/** Nothing, unless something is held back. */
export function QuarantineNotice(): ReactNode {
  const href = useHref();
  const { data: counts } = useRead("GET /api/quarantine/counts", {});
  if (!counts || isEmpty(counts)) return null;
  return (
    <Notice tone="warning">
      <p>
        Held back, and in no report: {describeQuarantined(counts)}.{" "}
        <a href={href("data", { tab: "quarantine" })}>Review</a>
      </p>
    </Notice>
  );
}

function isEmpty({ events, links, erasureRequests }: QuarantineCounts): boolean {
  return events + links + erasureRequests === 0;
}

function BlockedNames({ names }: { names: readonly string[] }): ReactNode {
  const { can } = useProject();
  const [isBlocking, setBlocking] = useState(false);
  const unblock = useWrite("POST /api/quarantine/unblock");
  return (
    <Card
      title="Blocked names"
      subtitle={
        names.length === 0
          ? "No event name is blocked."
          : "Events with these names are counted under Sources, and not stored."
      }
      actions={
        can("admin") && (
          <Button icon={Ban} onPress={() => setBlocking(true)}>
            Block a name
          </Button>
        )
      }
    >
      <ErrorNotice error={unblock.error} />
      {names.length > 0 && (
        <Paged items={names}>
          {(page) => (
            <Table label="Blocked names">
              <HeadingRow columns={["Name"]} />
              <tbody>
                {page.map((name) => (
                  <tr key={name}>
                    <td className="data-text">{name}</td>
                    <ActionsCell>
                      <Button
                        tone="quiet"
                        aria-label={`Unblock ${name}`}
                        isPending={unblock.isPending}
                        onPress={() => unblock.mutate({ names: [name] })}
                      >
                        Unblock
                      </Button>
                    </ActionsCell>
                  </tr>
                ))}
              </tbody>
            </Table>
          )}
        </Paged>
      )}
      {isBlocking && <BlockDialog onClose={() => setBlocking(false)} />}
    </Card>
  );
}
