import { AtSign, Pencil, Plus, Trash2, UserX } from "lucide-react";
import type { ReactNode } from "react";
import { filterLabel } from "../../../../../src/query/expr/labels.ts";
import type { Filter } from "../../../../../src/query/expr/schema.ts";
import { PeopleLink } from "../../../answers/people-sheet.tsx";
import { useDefinitions, useGlossary } from "../../../api/definitions.ts";
import { useProject } from "../../../api/project.ts";
import { Button, IconButton } from "../../../kit/button.tsx";
import { Card } from "../../../kit/layout.tsx";
import { useDialog } from "../../../kit/overlays.tsx";
import { Empty, Loaded } from "../../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { formatNumber } from "../../../lib/format.ts";
import { DefinitionMadeBy } from "../../../saved/definition-made-by.tsx";
import { RemoveRuleDialog, RuleDialog, StaffDialog, useReach } from "./left-out-dialogs.tsx";

export function LeftOutTab(): ReactNode {
  const { can } = useProject();
  const rules = useGlossary()?.leaveOut ?? [];
  const [dialog, open] = useDialog();
  const buttons = can("analyst") && (
    <>
      <Button icon={AtSign} onPress={() => open((close) => <StaffDialog rules={rules} onClose={close} />)}>
        Leave out staff
      </Button>
      <Button icon={Plus} onPress={() => open((close) => <RuleDialog rules={rules} onClose={close} />)}>
        Add a rule
      </Button>
    </>
  );
  const actionsFor = (index: number): ReactNode => (
    <div className="row">
      <IconButton
        icon={Pencil}
        label={`Edit rule ${index + 1}`}
        onPress={() => open((close) => <RuleDialog rules={rules} index={index} onClose={close} />)}
      />
      <IconButton
        icon={Trash2}
        label={`Remove rule ${index + 1}`}
        onPress={() => open((close) => <RemoveRuleDialog rules={rules} index={index} onClose={close} />)}
      />
    </div>
  );
  return (
    <Card title="Left out" subtitle="Events that pass any rule here are in no answer. They stay stored.">
      <Loaded query={useDefinitions()} height="12rem">
        {() =>
          rules.length === 0 ? (
            <Empty icon={UserX} title="Everyone is counted" action={buttons}>
              Staff, test accounts and robots can be kept out of every number, past ones too.
            </Empty>
          ) : (
            <>
              <Table label="Rules">
                <TableHead text={["Rule"]} numbers={["People"]}>
                  <th className="number data-wide">Events</th>
                  {can("analyst") && <HiddenHeading>Actions</HiddenHeading>}
                </TableHead>
                <tbody>
                  {rules.map((rule, i) => (
                    <RuleRow key={String(i)} rule={rule} actions={can("analyst") && actionsFor(i)} />
                  ))}
                </tbody>
              </Table>
              <DefinitionMadeBy kind="leaveOut" />
              {buttons && <div className="row">{buttons}</div>}
            </>
          )
        }
      </Loaded>
      {dialog}
    </Card>
  );
}

function RuleRow({ rule, actions }: { rule: Filter; actions: ReactNode }): ReactNode {
  const { data, isPending } = useReach(rule);
  const label = filterLabel(rule);
  return (
    <tr aria-busy={isPending}>
      <td className="data-text">{label}</td>
      <td className="number">
        {data && (
          <PeopleLink to={{ title: `Left out: ${label}`, question: { of: data.query, metric: 0, everyone: true } }}>
            {formatNumber(data.metrics[0].total)}
          </PeopleLink>
        )}
      </td>
      <td className="number data-wide">{formatNumber(data?.metrics[1].total)}</td>
      {actions && <td className="data-actions data-edit">{actions}</td>}
    </tr>
  );
}
