import { Building2, Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { dimensionLabel } from "../../../../../src/query/expr/labels.ts";
import { useDefinitions, useDefinitionsWrite, useGlossary } from "../../../api/definitions.ts";
import { useProject } from "../../../api/project.ts";
import { type KnownRecords, useRecords } from "../../../api/records.ts";
import { type UsualUnit, useNouns, useUnits } from "../../../api/units.ts";
import { ErrorNotice } from "../../../forms/field-errors.tsx";
import { Button, IconButton } from "../../../kit/button.tsx";
import { Card } from "../../../kit/layout.tsx";
import { useDialog } from "../../../kit/overlays.tsx";
import { Empty, Loaded, Notice } from "../../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { capitalised } from "../../../lib/format.ts";
import { DeleteDefinitionDialog, toastSaved } from "../../../saved/definition-dialogs.tsx";
import { likelyUnit, UnitDialog } from "./unit-dialog.tsx";

const MOST_SUGGESTED = 5;

export function UnitsTab(): ReactNode {
  const { can } = useProject();
  const units = useUnits();
  const glossary = useGlossary();
  const named = units.map(({ unit }) => glossary?.properties.mergedName(unit.property));
  const unnamed = useRecords().filter(({ name }) => !named.includes(name));
  const [dialog, open] = useDialog();
  const add = can("analyst") && (
    <Button icon={Plus} onPress={() => open((close) => <UnitDialog onClose={close} />)}>
      Add a unit
    </Button>
  );
  const actionsFor = ({ unit: { property }, plural }: UsualUnit): ReactNode => (
    <div className="row">
      <IconButton
        icon={Pencil}
        label={`Edit ${plural}`}
        onPress={() => open((close) => <UnitDialog name={property} onClose={close} />)}
      />
      <IconButton
        icon={Trash2}
        label={`Remove ${plural}`}
        onPress={() => open((close) => <DeleteDefinitionDialog kind="unit" name={property} onClose={close} />)}
      />
    </div>
  );
  return (
    <Card title="Units" subtitle="What you usually count besides people. “Count by” offers these first.">
      {can("analyst") &&
        unnamed.slice(0, MOST_SUGGESTED).map((records) => <Suggested key={records.name} {...records} />)}
      <Loaded query={useDefinitions()} height="12rem">
        {() =>
          units.length === 0 ? (
            <Empty icon={Building2} title="No units yet" action={add}>
              Any property can be one, such as a company's id or a document's. It holds for all of history.
            </Empty>
          ) : (
            <>
              <Table label="Units">
                <TableHead text={["Name", "Property"]}>
                  <th className="data-wide">Titled by</th>
                  {can("analyst") && <HiddenHeading>Actions</HiddenHeading>}
                </TableHead>
                <tbody>
                  {units.map((one) => (
                    <tr key={one.unit.property}>
                      <td className="data-text">{capitalised(one.plural)}</td>
                      <td className="data-text">{dimensionLabel(one.unit)}</td>
                      <td className="data-text data-wide">{one.title}</td>
                      {can("analyst") && <td className="data-actions data-edit">{actionsFor(one)}</td>}
                    </tr>
                  ))}
                </tbody>
              </Table>
              {add && <div className="row">{add}</div>}
            </>
          )
        }
      </Loaded>
      {dialog}
    </Card>
  );
}

function Suggested(records: KnownRecords): ReactNode {
  const { plural } = useNouns(records.of);
  const save = useDefinitionsWrite(toastSaved);
  return (
    <>
      <Notice>
        <div className="row spread">
          <span className="breakable">“{records.name}” has records.</span>
          <Button
            icon={Plus}
            isPending={save.isPending}
            onPress={() => save.mutate({ units: { [records.name]: likelyUnit(records.of, records) } })}
          >
            <span className="clipped">Add {plural}</span>
          </Button>
        </div>
      </Notice>
      <ErrorNotice error={save.error} />
    </>
  );
}
