import { Plus, Trash2, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { counted } from "../../../../../src/model/text.ts";
import type { EventName } from "../../../../../src/store/catalog/vocabulary.ts";
import { useProject } from "../../../api/project.ts";
import { Button } from "../../../kit/button.tsx";
import { Card } from "../../../kit/layout.tsx";
import { useDialog } from "../../../kit/overlays.tsx";
import { Empty } from "../../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { NONE } from "../../../lib/format.ts";
import { useReportHref } from "../../../reports/report-href.ts";
import { LoadedNames, type NamesProps } from "../names/loaded-names.tsx";
import { Lookalikes } from "../names/lookalikes.tsx";
import { EditCell, NameCell } from "../names/name-cell.tsx";
import { useNameDialog } from "../names/name-dialogs.tsx";
import { type NameRow, nameRows } from "../names/rows.ts";
import { NumberBar, When } from "../tables/cells.tsx";
import { Filtered } from "../tables/long-list.tsx";
import { DeleteDialog } from "./delete-dialog.tsx";
import { TrashCard } from "./trash-card.tsx";

export function EventsTab(): ReactNode {
  const { can } = useProject();
  return (
    <>
      <LoadedNames view={EventsCard} />
      {can("admin") && <TrashCard />}
    </>
  );
}

function EventsCard({ vocabulary: { events }, glossary }: NamesProps): ReactNode {
  const { can } = useProject();
  const rows = nameRows(events, glossary.events, (event) => event.events);
  const total = events.reduce((sum, event) => sum + event.events, 0);
  const [deleteDialog, open] = useDialog();
  const [nameDialog, edit] = useNameDialog("event", rows);
  const deleteButton = (
    <Button icon={Trash2} onPress={() => open((close) => <DeleteDialog onClose={close} />)}>
      Delete events
    </Button>
  );
  const addButton = (
    <Button icon={Plus} onPress={() => edit()}>
      Named event
    </Button>
  );
  const names = counted(rows.filter(({ count }) => count > 0).length, "name");
  return (
    <Card
      title="Events"
      subtitle={total > 0 && `${counted(total, "event")} under ${names}, over all time.`}
      actions={total > 0 && can("admin") && deleteButton}
    >
      <Lookalikes kind="event" />
      {rows.length === 0 ? (
        <Empty icon={Zap} title="No events yet">
          Each kind of event is listed here once a file is imported or your product sends one.
        </Empty>
      ) : (
        <Filtered label="Filter events" items={rows} actions={can("analyst") && addButton}>
          {(shown) => (
            <EventTable
              rows={shown}
              most={Math.max(...rows.map(({ count }) => count))}
              glossary={glossary}
              onEdit={edit}
            />
          )}
        </Filtered>
      )}
      {deleteDialog}
      {nameDialog}
    </Card>
  );
}

interface EventTableProps extends Pick<NamesProps, "glossary"> {
  readonly rows: readonly NameRow<EventName>[];
  readonly most: number;
  onEdit(name: string): void;
}

function EventTable({ rows, most, glossary, onEdit }: EventTableProps): ReactNode {
  const { can } = useProject();
  const reportHref = useReportHref();
  return (
    <Table label="Event names">
      <TableHead text={["Name"]} numbers={["Events"]}>
        <th className="number data-wide">First seen</th>
        <th className="number">Last seen</th>
        {can("analyst") && <HiddenHeading>Actions</HiddenHeading>}
      </TableHead>
      <tbody>
        {rows.map((row) => {
          const { name, count, stored, definition } = row;
          return (
            <tr key={name}>
              <NameCell
                row={row}
                href={reportHref({ question: { kind: "trend", metrics: [{ event: name }] } })}
                badges={[definition.selector ? "Named event" : glossary.isPassive(name) && "Passive"]}
              />
              <td className="number">{definition.selector ? NONE : <NumberBar value={count} most={most} />}</td>
              <td className="number data-wide">
                {count > 0 ? <When time={Math.min(...stored.map(({ firstTime }) => firstTime))} isDate /> : NONE}
              </td>
              <td className="number">
                {count > 0 ? <When time={Math.max(...stored.map(({ lastTime }) => lastTime))} /> : NONE}
              </td>
              {can("analyst") && <EditCell name={name} onPress={() => onEdit(name)} />}
            </tr>
          );
        })}
      </tbody>
    </Table>
  );
}
