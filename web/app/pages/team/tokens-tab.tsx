import { Plus, SquareAsterisk } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ListedToken } from "../../../../src/library/team/tokens.ts";
import { ROLES, type Role } from "../../../../src/model/access.ts";
import { urlOf } from "../../api/client.ts";
import { useRead, useWrite } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { TextField } from "../../forms/fields.tsx";
import { FormDialog } from "../../forms/form.tsx";
import { Button } from "../../kit/button.tsx";
import { CodeBlock } from "../../kit/copy.tsx";
import { Card } from "../../kit/layout.tsx";
import { useDialog } from "../../kit/overlays.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../kit/table.tsx";
import { toast } from "../../kit/toasts.tsx";
import { dateIn, formatDate } from "../../lib/dates.ts";
import { capitalised } from "../../lib/format.ts";
import { quoteShell } from "../../lib/quote.ts";
import { RoleField } from "./role-field.tsx";
import { SecretDialog } from "./shown-once.tsx";

export function TokensTab(): ReactNode {
  const { can } = useProject();
  const [dialog, open] = useDialog();
  return (
    <Card
      title={can("admin") ? "Tokens" : "Your tokens"}
      subtitle="A token lets one program use the API, with a role."
      actions={
        <Button tone="primary" icon={Plus} onPress={() => open((close) => <AddDialog onClose={close} />)}>
          Add token
        </Button>
      }
    >
      <Loaded query={useRead("GET /api/tokens", {})}>
        {(tokens) =>
          tokens.length === 0 ? (
            <Empty icon={SquareAsterisk} title="No tokens yet">
              Give each script its own, so that you can revoke one and leave the others working.
            </Empty>
          ) : (
            <TokenTable
              tokens={tokens}
              onRevoke={(name) => open((close) => <RevokeDialog name={name} onClose={close} />)}
            />
          )
        }
      </Loaded>
      {dialog}
    </Card>
  );
}

function TokenTable({ tokens, onRevoke }: { tokens: readonly ListedToken[]; onRevoke(name: string): void }): ReactNode {
  const { timezone } = useProject();
  return (
    <Table label="Tokens">
      <TableHead text={["Name", "Role"]}>
        <th scope="col" className="team-wide">
          Last used (UTC)
        </th>
        <HiddenHeading>Actions</HiddenHeading>
      </TableHead>
      <tbody>
        {tokens.map(({ name, role, createdBy, createdAt, lastUsedOn }) => (
          <tr key={name}>
            <td className="breakable">
              {name}
              <p className="muted small">
                Made by {createdBy} on {formatDate(dateIn(timezone, createdAt))}
              </p>
              <p className="muted small team-narrow">
                {lastUsedOn ? `Last used ${formatDate(lastUsedOn)}` : "Never used"}
              </p>
            </td>
            <td>{capitalised(role)}</td>
            <td className="team-wide unbroken">{lastUsedOn ? formatDate(lastUsedOn) : "Never"}</td>
            <td className="number">
              <Button aria-label={`Revoke ${name}`} onPress={() => onRevoke(name)}>
                Revoke
              </Button>
            </td>
          </tr>
        ))}
      </tbody>
    </Table>
  );
}

function AddDialog({ onClose }: { onClose(): void }): ReactNode {
  const { can } = useProject();
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("viewer");
  const add = useWrite("POST /api/tokens/add");
  if (add.isSuccess) {
    const { token } = add.data;
    const example = `curl ${quoteShell(urlOf("/api/vocabulary").href)} \\\n  -H ${quoteShell(`Authorization: Bearer ${token}`)}`;
    return (
      <SecretDialog title={`Token “${add.data.name}”`} onClose={onClose}>
        <p>Copy it now, as it is not shown again.</p>
        <CodeBlock text={token} what="the token" />
        <p>To try it, list the project's event names:</p>
        <CodeBlock text={example} what="the example" />
      </SecretDialog>
    );
  }
  return (
    <FormDialog
      title="Add a token"
      action="Add token"
      change={add}
      onSubmit={() => add.mutate({ name, role })}
      onClose={onClose}
    >
      <TextField
        label="Name"
        path="name"
        hint="What it is for, such as “deploy”."
        autoFocus
        required
        value={name}
        onChange={setName}
      />
      <RoleField roles={ROLES.filter(can)} value={role} onChange={setRole} />
    </FormDialog>
  );
}

function RevokeDialog({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const revoke = useWrite("POST /api/tokens/revoke");
  const onSuccess = (): void => {
    toast(`Revoked “${name}”.`);
    onClose();
  };
  return (
    <FormDialog
      title={`Revoke “${name}”?`}
      action="Revoke token"
      isDangerous
      change={revoke}
      onSubmit={() => revoke.mutate({ name }, { onSuccess })}
      onClose={onClose}
    >
      <p>Programs that use it are refused at once. This cannot be undone.</p>
    </FormDialog>
  );
}
