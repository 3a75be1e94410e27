import { type ReactNode, useState } from "react";
import type { ProjectInfo } from "../../../../../src/library/folder.ts";
import { WEEK_START_NAMES } from "../../../../../src/model/calendar.ts";
import { FootfallError } from "../../../../../src/model/errors.ts";
import { listCounts } from "../../../../../src/model/project-counts.ts";
import { DEFAULT_SESSION_TIMEOUT } from "../../../../../src/query/timeframe.ts";
import { request } from "../../../api/client.ts";
import { refreshAll, useCall, useRead, useSingleMutation } from "../../../api/hooks.ts";
import { setProjects } from "../../../api/login.ts";
import { useProject } from "../../../api/project.ts";
import { Select, TextField } from "../../../forms/fields.tsx";
import { FormDialog } from "../../../forms/form.tsx";
import { DurationField } from "../../../forms/value-fields.tsx";
import { Loaded } from "../../../kit/states.tsx";
import { toast } from "../../../kit/toasts.tsx";
import { capitalised, formatBytes } from "../../../lib/format.ts";
import { hrefOf, navigate } from "../../../lib/location.ts";
import { allZones, browserZone, currentZoneName, zoneLabel } from "../../../lib/zones.ts";

interface ProjectDialogProps {
  readonly project: ProjectInfo;
  onClose(): void;
}

/** Needs no open project, so that the first one can be added. */
export function AddProjectDialog({ onClose }: { onClose(): void }): ReactNode {
  const [name, setName] = useState("");
  const [timezone, setTimezone] = useState(browserZone);
  const add = useSingleMutation({
    mutationFn: (name: string) => request<ProjectInfo[]>("POST /api/projects/add", { name, timezone }),
    onSuccess(projects, name) {
      setProjects(projects);
      navigate(hrefOf(name, ""));
    },
  });
  return (
    <FormDialog
      title="Add a project"
      action="Add project"
      change={add}
      onSubmit={() => add.mutate(name.trim())}
      onClose={onClose}
    >
      <TextField
        label="Name"
        path="name"
        hint="Letters, digits, dashes and underscores."
        autoFocus
        required
        value={name}
        onChange={setName}
      />
      <ZoneSelect value={timezone} onChange={setTimezone} />
    </FormDialog>
  );
}

export function SettingsDialog({ project, onClose }: ProjectDialogProps): ReactNode {
  const call = useCall();
  const [timezone, setTimezone] = useState(currentZoneName(project.timezone));
  const { weekStart: startBefore = "monday", sessionTimeout: timeoutBefore = DEFAULT_SESSION_TIMEOUT } = project;
  const [weekStart, setWeekStart] = useState(startBefore);
  const [sessionTimeout, setSessionTimeout] = useState(timeoutBefore);
  const save = useSingleMutation({
    async mutationFn() {
      const options = { project: project.name };
      if (timezone !== currentZoneName(project.timezone)) await call("POST /api/timezone", { timezone }, options);
      if (weekStart !== startBefore) await call("POST /api/week-start", { weekStart }, options);
      if (sessionTimeout !== timeoutBefore) await call("POST /api/session-timeout", { sessionTimeout }, options);
    },
    onSuccess: () => refreshAll().then(onClose),
  });
  return (
    <FormDialog
      title={`Settings of ${project.name}`}
      action="Save"
      change={save}
      onSubmit={save.mutate}
      onClose={onClose}
    >
      <ZoneSelect value={timezone} onChange={setTimezone} />
      <Select
        label="Weeks start on"
        options={WEEK_START_NAMES.map((day) => ({ value: day, label: capitalised(day) }))}
        value={weekStart}
        onChange={setWeekStart}
      />
      <DurationField
        label="Session timeout"
        path="sessionTimeout"
        value={sessionTimeout}
        onChange={setSessionTimeout}
      />
      <p className="muted small">A longer pause between two of a person's events starts a new session.</p>
    </FormDialog>
  );
}

export function RemoveProjectDialog({ project: { name }, onClose }: ProjectDialogProps): ReactNode {
  const call = useCall();
  const isOpen = useProject().name === name;
  const [typed, setTyped] = useState("");
  const remove = useSingleMutation({
    async mutationFn() {
      if (typed.trim() !== name)
        throw new FootfallError("invalid_field", "That is not the project's name, so nothing was removed.", {
          path: "name",
        });
      return call("POST /api/projects/remove", { name });
    },
    onSuccess(projects) {
      if (isOpen)
        navigate(projects[0] ? hrefOf(projects[0].name, "data", { tab: "projects" }) : "#/", { replace: true });
      setProjects(projects);
      toast(`Removed ${name}.`);
    },
  });
  return (
    <FormDialog
      title={`Remove ${name}?`}
      action="Remove project"
      isDangerous
      change={remove}
      onSubmit={remove.mutate}
      onClose={onClose}
    >
      <Loaded
        query={useRead("POST /api/projects/remove/preview", { name }, { enabled: !remove.isSuccess })}
        height="3rem"
      >
        {({ counts, bytes }) => (
          <p>
            {counts ? `It holds ${new Intl.ListFormat("en").format(listCounts(counts))}` : "Its data cannot be read"},
            and takes {formatBytes(bytes)} on disk.
          </p>
        )}
      </Loaded>
      <p>This deletes everything in it, and its keys. It cannot be undone.</p>
      <TextField
        label={`Type “${name}” to confirm`}
        autoFocus
        path="name"
        autoCapitalize="none"
        value={typed}
        onChange={setTyped}
      />
    </FormDialog>
  );
}

function ZoneSelect({ value, onChange }: { value: string; onChange(zone: string): void }): ReactNode {
  const [zones] = useState(() => allZones(value));
  return (
    <Select
      label="Time zone"
      path="timezone"
      hint="Days, weeks and months begin at midnight in this zone."
      options={zones.map((zone) => ({ value: zone, label: zoneLabel(zone) }))}
      value={value}
      onChange={onChange}
    />
  );
}
