import { Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ProjectInfo } from "../../../../../src/library/folder.ts";
import { useLogin } from "../../../api/login.ts";
import { useProject } from "../../../api/project.ts";
import { Button, IconButton } from "../../../kit/button.tsx";
import { Badge, Card } from "../../../kit/layout.tsx";
import { HiddenHeading, Table, TableHead } from "../../../kit/table.tsx";
import { capitalised } from "../../../lib/format.ts";
import { hrefOf } from "../../../lib/location.ts";
import { AddProjectDialog, RemoveProjectDialog, SettingsDialog } from "./project-dialogs.tsx";

export function ProjectsTab(): ReactNode {
  const isOwner = useProject().access === "owner";
  const projects = useLogin().data?.projects ?? [];
  const [isAdding, setAdding] = useState(false);
  return (
    <Card
      title="Projects"
      subtitle={
        isOwner
          ? "Each has its own events, people and keys."
          : "A key opens one project. Whoever runs Footfall can add and remove projects."
      }
      actions={
        isOwner && (
          <Button icon={Plus} onPress={() => setAdding(true)}>
            Add project
          </Button>
        )
      }
    >
      <Table label="Projects">
        <TableHead text={["Name", "Time zone", "Weeks start"]}>
          <HiddenHeading>Actions</HiddenHeading>
        </TableHead>
        <tbody>
          {projects.map((project) => (
            <ProjectRow key={project.name} project={project} />
          ))}
        </tbody>
      </Table>
      {isAdding && <AddProjectDialog onClose={() => setAdding(false)} />}
    </Card>
  );
}

function ProjectRow({ project }: { project: ProjectInfo }): ReactNode {
  const { access, can } = useProject();
  const [dialog, setDialog] = useState<"settings" | "remove" | null>(null);
  const { name, timezone, weekStart = "monday", isDemo } = project;
  const onClose = (): void => setDialog(null);
  return (
    <tr>
      <td className="data-text">
        <a href={hrefOf(name, "")}>{name}</a> {isDemo && <Badge>Generated data</Badge>}
      </td>
      <td className="data-text">{timezone.replaceAll("_", " ")}</td>
      <td>{capitalised(weekStart)}</td>
      <td className="number">
        {can("admin") && (
          <IconButton icon={Pencil} label={`Change the settings of ${name}`} onPress={() => setDialog("settings")} />
        )}
        {access === "owner" && (
          <IconButton icon={Trash2} label={`Remove ${name}`} onPress={() => setDialog("remove")} />
        )}
        {dialog === "settings" && <SettingsDialog project={project} onClose={onClose} />}
        {dialog === "remove" && <RemoveProjectDialog project={project} onClose={onClose} />}
      </td>
    </tr>
  );
}
