import { type ReactNode, useState } from "react";
import { LIMITS } from "../../../../../src/model/limits.ts";
import { counted } from "../../../../../src/model/text.ts";
import type {
  QuarantinedErasure,
  QuarantinedName,
  QuarantineList,
} from "../../../../../src/store/quarantine/listing.ts";
import { useProject } from "../../../api/project.ts";
import { SearchField } from "../../../forms/fields.tsx";
import { Button } from "../../../kit/button.tsx";
import { CodeBlock } from "../../../kit/copy.tsx";
import { Card } from "../../../kit/layout.tsx";
import { Dialog } from "../../../kit/overlays.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { formatNumber } from "../../../lib/format.ts";
import { sourceLabel } from "../../../lib/source-labels.ts";
import { EraseDialog } from "../../../people/erase-dialog.tsx";
import { When } from "../tables/cells.tsx";
import { Paged } from "../tables/long-list.tsx";
import type { Review } from "./dialogs.tsx";

interface ListProps {
  readonly list: QuarantineList;
  onReview(review: Review): void;
}

export function HeldEvents({
  list: { names, counts, room },
  search,
  onSearch,
  onReview,
}: ListProps & { search: string; onSearch(search: string): void }): ReactNode {
  const [shown, setShown] = useState<QuarantinedName>();
  return (
    <Card
      title="Events with new names"
      subtitle={`Live traffic had used up its share of names. You can take in ${counted(room.admin, "more name")}.`}
      actions={
        <ReviewButtons
          label="all events"
          isAll
          what="all held events"
          selection={{ events: "all" }}
          onReview={onReview}
        />
      }
    >
      <div className="data-filter">
        <SearchField label="Filter names" value={search} onChange={onSearch} />
      </div>
      <Paged items={names}>
        {(page) => (
          <Table label="Events with new names">
            <HeadingRow columns={["Name"]}>
              <th className="number">Events</th>
              <th className="number data-wide">First came</th>
              <th className="number data-wide">Last came</th>
            </HeadingRow>
            <tbody>
              {page.map((held) => (
                <tr key={held.name}>
                  <td className="data-text">
                    <button type="button" className="quarantine-name" onClick={() => setShown(held)}>
                      {held.name}
                    </button>
                  </td>
                  <td className="number">{formatNumber(held.events)}</td>
                  <td className="number data-wide">
                    <When time={held.firstReceivedAt} />
                  </td>
                  <td className="number data-wide">
                    <When time={held.lastReceivedAt} />
                  </td>
                  <ActionsCell>
                    <ReviewButtons
                      label={held.name}
                      what={`the held events named “${held.name}”`}
                      selection={{ events: [held.name] }}
                      onReview={onReview}
                    />
                  </ActionsCell>
                </tr>
              ))}
            </tbody>
          </Table>
        )}
      </Paged>
      {names.length < counts.names && (
        <p className="muted small" role="status">
          {`${formatNumber(names.length)} of ${counted(counts.names, "name")} ${search ? "match" : "are listed. Filter to find the others"}.`}
        </p>
      )}
      {shown && (
        <Dialog title="The newest event" onClose={() => setShown(undefined)}>
          <p className="muted">From {shown.sources.map(sourceLabel).join(", ")}. Long values are cut short here.</p>
          <CodeBlock text={JSON.stringify({ name: shown.name, ...shown.sample }, null, 2)} what="the event" />
        </Dialog>
      )}
    </Card>
  );
}

export function HeldLinks({ list: { links, counts }, onReview }: ListProps): ReactNode {
  return (
    <Card
      title="Links between users"
      subtitle={`Each would put over ${LIMITS.signedInUsersPerPerson} signed-in users in one person, or over ${LIMITS.unsureIdsPerPerson} ids that may be users, or would take a device from another user. That is usually a bug in the sender.`}
      actions={
        <ReviewButtons label="all links" isAll what="all held links" selection={{ links: "all" }} onReview={onReview} />
      }
    >
      <Paged items={links}>
        {(page) => (
          <Table label="Links between users">
            <HeadingRow columns={["Id", "Would join"]}>
              <th className="data-wide">Sent as</th>
              <th className="number data-wide">Came</th>
            </HeadingRow>
            <tbody>
              {page.map(({ id, kind, from, to, source, receivedAt }) => (
                <tr key={id}>
                  <td className="data-text">{from}</td>
                  <td className="data-text">{to}</td>
                  <td className="data-wide">{`${sourceLabel(source)} ${kind === "device" ? "sign-in" : kind}`}</td>
                  <td className="number data-wide">
                    <When time={receivedAt} />
                  </td>
                  <ActionsCell>
                    <ReviewButtons
                      label={`${from} and ${to}`}
                      what={`the link between “${from}” and “${to}”`}
                      selection={{ links: [id] }}
                      onReview={onReview}
                    />
                  </ActionsCell>
                </tr>
              ))}
            </tbody>
          </Table>
        )}
      </Paged>
      <Unlisted listed={links.length} total={counts.links} which="newest" />
    </Card>
  );
}

export function ErasureRequests({ list: { erasureRequests, counts }, onReview }: ListProps): ReactNode {
  const { can } = useProject();
  const [erasing, setErasing] = useState<QuarantinedErasure["person"]>();
  const dismiss = (what: string, chosen: number[] | "all"): void =>
    onReview({ action: "discard", what, selection: { erasureRequests: chosen } });
  return (
    <Card
      title="Erasure requests"
      subtitle="A sender asked to delete these people. Anyone with the write key can ask, so check before you erase."
      actions={can("admin") && <Button onPress={() => dismiss("all requests", "all")}>Dismiss all</Button>}
    >
      <Paged items={erasureRequests}>
        {(page) => (
          <Table label="Erasure requests">
            <HeadingRow columns={["Person"]}>
              <th className="data-wide">Source</th>
              <th className="number data-wide">Came</th>
            </HeadingRow>
            <tbody>
              {page.map(({ id, person, source, receivedAt }) => (
                <tr key={id}>
                  <td className="data-text">
                    {person.text}
                    {person.kind === "anonymous" && <span className="muted"> (anonymous)</span>}
                  </td>
                  <td className="data-wide">{sourceLabel(source)}</td>
                  <td className="number data-wide">
                    <When time={receivedAt} />
                  </td>
                  <ActionsCell>
                    <Button tone="quiet" aria-label={`Erase ${person.text}`} onPress={() => setErasing(person)}>
                      Erase
                    </Button>
                    <Button
                      tone="quiet"
                      aria-label={`Dismiss ${person.text}`}
                      onPress={() => dismiss(`the request to erase “${person.text}”`, [id])}
                    >
                      Dismiss
                    </Button>
                  </ActionsCell>
                </tr>
              ))}
            </tbody>
          </Table>
        )}
      </Paged>
      <Unlisted listed={erasureRequests.length} total={counts.erasureRequests} which="oldest" />
      {erasing && (
        <EraseDialog
          request={erasing.kind === "user" ? { userIds: [erasing.text] } : { anonymousIds: [erasing.text] }}
          onClose={() => setErasing(undefined)}
        />
      )}
    </Card>
  );
}

function ReviewButtons({
  label,
  isAll,
  onReview,
  ...review
}: Omit<Review, "action"> & Pick<ListProps, "onReview"> & { label: string; isAll?: boolean }): ReactNode {
  if (!useProject().can("admin")) return null;
  const choices = { accept: "Take in", discard: "Throw away" } as const;
  return (["accept", "discard"] as const).map((action) => (
    <Button
      key={action}
      tone={isAll ? "plain" : "quiet"}
      aria-label={`${choices[action]} ${label}`}
      onPress={() => onReview({ ...review, action })}
    >
      {isAll ? `${choices[action]} all` : choices[action]}
    </Button>
  ));
}

/** The named columns, then the children, then that of `ActionsCell`. */
export function HeadingRow({ columns, children }: { columns: readonly string[]; children?: ReactNode }): ReactNode {
  const { can } = useProject();
  return (
    <TableHead text={columns}>
      {children}
      {can("admin") && <HiddenHeading>Actions</HiddenHeading>}
    </TableHead>
  );
}

export function ActionsCell({ children }: { children: ReactNode }): ReactNode {
  if (!useProject().can("admin")) return null;
  return (
    <td className="data-actions quarantine-actions">
      <div className="row">{children}</div>
    </td>
  );
}

function Unlisted({ listed, total, which }: { listed: number; total: number; which: string }): ReactNode {
  if (listed === total) return null;
  return (
    <p className="muted small">{`Only the ${formatNumber(listed)} ${which} are listed, of ${formatNumber(total)}.`}</p>
  );
}
