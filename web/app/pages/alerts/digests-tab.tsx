import { Mail } from "lucide-react";
import type { ReactNode } from "react";
import { useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { Button, LinkButton } from "../../kit/button.tsx";
import { Badge, Card } from "../../kit/layout.tsx";
import { useDialog } from "../../kit/overlays.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../kit/table.tsx";
import { dateIn, formatDate } from "../../lib/dates.ts";
import { useHref } from "../../lib/location.ts";
import { DigestDialog } from "../boards/digest-dialog.tsx";

export function DigestsTab(): ReactNode {
  const { timezone } = useProject();
  const href = useHref();
  const [dialog, open] = useDialog();
  const destinations = useRead("GET /api/destinations", {}).data ?? [];
  return (
    <Card
      title="Digests"
      subtitle={`Boards whose numbers are sent on a schedule, in ${timezone.replaceAll("_", " ")} time.`}
    >
      <Loaded query={useRead("GET /api/digests", {})}>
        {(digests) =>
          digests.length === 0 ? (
            <Empty
              icon={Mail}
              title="No digests yet"
              action={<LinkButton href={href("boards")}>Go to boards</LinkButton>}
            >
              Open a board, and choose “Digest” in its menu.
            </Empty>
          ) : (
            <Table label="Digests">
              <TableHead text={["Board", "When"]}>
                <HiddenHeading>Actions</HiddenHeading>
              </TableHead>
              <tbody>
                {digests.map(({ boardId: id, boardName, when, destinationIds, nextAt }) => (
                  <tr key={id}>
                    <td className="breakable">
                      <a href={href("boards", { id })}>{boardName}</a>
                      <p className="muted small">
                        {destinations.flatMap((one) => (destinationIds.includes(one.id) ? one.name : [])).join(", ")}
                      </p>
                    </td>
                    <td>
                      {when}
                      <p className="muted small">
                        {nextAt ? (
                          `Next on ${formatDate(dateIn(timezone, nextAt))}`
                        ) : (
                          <Badge tone="warning">No destination</Badge>
                        )}
                      </p>
                    </td>
                    <td className="number">
                      <Button
                        aria-label={`Edit the digest of ${boardName}`}
                        onPress={() => open((close) => <DigestDialog board={{ id }} onClose={close} />)}
                      >
                        Edit
                      </Button>
                    </td>
                  </tr>
                ))}
              </tbody>
            </Table>
          )
        }
      </Loaded>
      {dialog}
    </Card>
  );
}
