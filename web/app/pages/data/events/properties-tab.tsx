import { Plus, Tags } from "lucide-react";
import type { ReactNode } from "react";
import type { PropertyName } from "../../../../../src/engines/readers/stored-names.ts";
import { useProject } from "../../../api/project.ts";
import { Button } from "../../../kit/button.tsx";
import { Card } from "../../../kit/layout.tsx";
import { Empty } from "../../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { NONE } from "../../../lib/format.ts";
import { LoadedNames, type NamesProps } from "../names/loaded-names.tsx";
import { Lookalikes } from "../names/lookalikes.tsx";
import { EditCell, NameCell } from "../names/name-cell.tsx";
import { useNameDialog } from "../names/name-dialogs.tsx";
import { type NameRow, nameRows } from "../names/rows.ts";
import { NumberBar } from "../tables/cells.tsx";
import { Filtered } from "../tables/long-list.tsx";

/** The server lists no more properties than these. */
const MOST_PROPERTIES = 1_000;

export function PropertiesTab(): ReactNode {
  return <LoadedNames view={BothScopes} />;
}

function BothScopes({ vocabulary, glossary }: NamesProps): ReactNode {
  const { can } = useProject();
  const { properties } = glossary;
  const usesOf = ({ uses }: PropertyName): number => uses;
  const ofPeople = nameRows(vocabulary.personProperties, properties, usesOf, () => false);
  const isOfEvents = (name: string): boolean =>
    properties.get(name)?.cases !== undefined || !ofPeople.some((row) => row.name === name);
  const ofEvents = nameRows(vocabulary.properties, properties, usesOf, isOfEvents);
  const [dialog, edit] = useNameDialog("property", [...ofEvents, ...ofPeople]);
  const add = (
    <Button icon={Plus} onPress={() => edit()}>
      Computed property
    </Button>
  );
  return (
    <>
      <Lookalikes kind="property" />
      <div className="columns">
        <Properties
          isPersonal={(name) => glossary.isPersonal(name, "event")}
          title="Event properties"
          unit="Events"
          rows={ofEvents}
          action={can("analyst") && add}
          onEdit={edit}
        >
          Details of what happened, such as a price or a page.
        </Properties>
        <Properties
          isPersonal={(name) => glossary.isPersonal(name, "person")}
          title="Person properties"
          unit="Times set"
          rows={ofPeople}
          onEdit={edit}
        >
          Details of who did it, such as a plan or a country.
        </Properties>
      </div>
      {dialog}
    </>
  );
}

interface PropertiesProps {
  readonly title: string;
  /** What the uses of one are. */
  readonly unit: string;
  readonly rows: readonly NameRow<PropertyName>[];
  readonly action?: ReactNode;
  readonly children: string;
  isPersonal(name: string): boolean;
  onEdit(name: string): void;
}

function Properties({ title, unit, rows, action, children, isPersonal, onEdit }: PropertiesProps): ReactNode {
  const { can } = useProject();
  const cut = rows.flatMap(({ stored }) => stored).length >= MOST_PROPERTIES ? " Only the most used are listed." : "";
  const most = Math.max(...rows.map(({ count }) => count));
  return (
    <Card title={title} subtitle={children + cut}>
      {rows.length === 0 ? (
        <Empty icon={Tags} title={`No ${title.toLowerCase()} yet`} />
      ) : (
        <Filtered label={`Filter ${title.toLowerCase()}`} items={rows} actions={action}>
          {(shown) => (
            <Table label={title}>
              <TableHead text={["Name"]} numbers={[unit]}>
                {can("analyst") && <HiddenHeading>Actions</HiddenHeading>}
              </TableHead>
              <tbody>
                {shown.map((row) => {
                  const { cases, type } = row.definition;
                  const hasLists = row.stored.some((one) => one.hasLists);
                  return (
                    <tr key={row.name}>
                      <NameCell
                        row={row}
                        badges={[
                          isPersonal(row.name) && "Personal",
                          cases && "Computed",
                          hasLists && "List",
                          type && `SQL: ${type}`,
                        ]}
                      />
                      <td className="number">{cases ? NONE : <NumberBar value={row.count} most={most} />}</td>
                      {can("analyst") && <EditCell name={row.name} onPress={() => onEdit(row.name)} />}
                    </tr>
                  );
                })}
              </tbody>
            </Table>
          )}
        </Filtered>
      )}
    </Card>
  );
}
