import { ChevronDown } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { DeleteRequest } from "../../../../../src/library/deletions.ts";
import { TRASH_DAYS } from "../../../../../src/model/limits.ts";
import { counted } from "../../../../../src/model/text.ts";
import type { DeletionReport } from "../../../../../src/store/admin/delete-events.ts";
import { useRead } from "../../../api/hooks.ts";
import { useProject } from "../../../api/project.ts";
import { type EventChoice, EventPicker, namesIn } from "../../../builder/event-picker.tsx";
import { optionsOf, Select, TextField } from "../../../forms/fields.tsx";
import { PreviewDialog } from "../../../forms/preview-dialog.tsx";
import { OptionalCountField } from "../../../forms/value-fields.tsx";
import { Button } from "../../../kit/button.tsx";
import { Notice } from "../../../kit/states.tsx";
import { Table, TableHead } from "../../../kit/table.tsx";
import { toast } from "../../../kit/toasts.tsx";
import { dateIn, formatDates } from "../../../lib/dates.ts";
import { withoutCommands } from "../../../lib/error-wording.ts";
import { formatNumber } from "../../../lib/format.ts";
import { sourceLabel } from "../../../lib/source-labels.ts";
import { useDebounced } from "../../../lib/use-debounced.ts";

const NAME_RULES = {
  names: "Pick from the list",
  prefix: "That start with…",
  maxEvents: "With few events",
  newSince: "First seen since…",
};

interface Choices {
  /** How the names are chosen. Only that one of the four counts. */
  readonly nameRule: keyof typeof NAME_RULES;
  readonly names?: EventChoice;
  readonly prefix?: string;
  readonly maxEvents?: number;
  readonly newSince?: string;
  readonly source?: string;
  readonly from?: string;
  readonly to?: string;
}

interface FieldsProps {
  readonly choices: Choices;
  onChange(change: Partial<Choices>): void;
}

export function DeleteDialog({ onClose }: { onClose(): void }): ReactNode {
  const [choices, setChoices] = useState<Choices>({ nameRule: "names" });
  const typed = JSON.stringify(requestOf(choices));
  // No preview while the user types, as it would be of an earlier choice.
  const request: DeleteRequest | null = useDebounced(typed) === typed ? JSON.parse(typed) : null;
  return (
    <PreviewDialog
      title="Delete events"
      route="POST /api/events/delete"
      previewInput={request}
      action={(preview) =>
        preview?.events
          ? { label: `Delete ${counted(preview.events, "event")}`, input: { ...request, confirm: true } }
          : { label: "Delete" }
      }
      isDangerous
      lead={<Fields choices={choices} onChange={(change) => setChoices({ ...choices, ...change })} />}
      onDone={({ events }) => {
        toast(`Moved ${counted(events, "event")} to the trash.`);
        onClose();
      }}
      onClose={onClose}
    >
      {(preview) => <DeletionPreview preview={preview} />}
    </PreviewDialog>
  );
}

/** `null` until something is chosen. A way of choosing names that is not filled in must not stand for every name. */
function requestOf({ nameRule, source, from, to, ...ofNames }: Choices): DeleteRequest | null {
  const named = nameRule === "names" ? ofNames.names && namesIn(ofNames.names) : ofNames[nameRule];
  if (nameRule !== "names" && !named) return null;
  const given = Object.entries({ [nameRule]: named, source, from, to }).filter(([, value]) => value);
  return given.length === 0 ? null : Object.fromEntries(given);
}

function Fields({ choices, onChange }: FieldsProps): ReactNode {
  const live = useRead("GET /api/sources", {}).data?.sources ?? [];
  const imported = useRead("GET /api/imports", {}).data?.filter(({ undone }) => !undone) ?? [];
  const sources = [...new Set([...live, ...imported].map(({ source }) => source))].sort();
  const date = (field: "from" | "to", label: string): ReactNode => (
    <TextField
      label={label}
      path={field}
      type="date"
      value={choices[field] ?? ""}
      onChange={(day) => onChange({ [field]: day })}
    />
  );
  return (
    <>
      <p className="muted">Choose by name, source or date. Deleted events can be brought back for {TRASH_DAYS} days.</p>
      <div className="data-choices">
        <Select
          label="Names"
          options={optionsOf(NAME_RULES)}
          value={choices.nameRule}
          onChange={(nameRule) => onChange({ nameRule })}
        />
        <NameField choices={choices} onChange={onChange} />
        {date("from", "From")}
        {date("to", "To")}
        <Select<string>
          label="Source"
          options={[
            { value: "", label: "Any source" },
            ...sources.map((value) => ({ value, label: sourceLabel(value) })),
          ]}
          value={choices.source ?? ""}
          onChange={(source) => onChange({ source })}
        />
      </div>
    </>
  );
}

function NameField({ choices, onChange }: FieldsProps): ReactNode {
  const { nameRule, names, prefix = "", maxEvents, newSince = "" } = choices;
  if (nameRule === "prefix")
    return (
      <TextField label="Start of the name" path="prefix" value={prefix} onChange={(prefix) => onChange({ prefix })} />
    );
  if (nameRule === "newSince")
    return (
      <TextField
        label="First seen since"
        path="newSince"
        type="date"
        value={newSince}
        onChange={(newSince) => onChange({ newSince })}
      />
    );
  if (nameRule === "maxEvents") {
    return (
      <OptionalCountField
        label="Events at most"
        min={1}
        max={1_000_000}
        value={maxEvents}
        onChange={(maxEvents) => onChange({ maxEvents })}
      />
    );
  }
  const label = Array.isArray(names) ? counted(names.length, "name") : (names ?? "Any event");
  const trigger = (
    <Button aria-label={`Event names: ${label}`}>
      <span className="clipped">{label}</span>
      <ChevronDown />
    </Button>
  );
  return <EventPicker isStored trigger={trigger} value={names} onChange={(names) => onChange({ names })} />;
}

function DeletionPreview({ preview }: { preview: DeletionReport }): ReactNode {
  const { timezone } = useProject();
  const { events, ofEvents, names, nameCount, sources, first, last } = preview;
  const warnings = preview.warnings.map(withoutCommands);
  if (first === null || last === null) return <Notice>{["No event matches.", ...warnings].join(" ")}</Notice>;
  const bySource = sources.map((row) => `${sourceLabel(row.source)} (${formatNumber(row.events)})`);
  return (
    <>
      <Notice tone="warning">
        <span className="data-text">
          This deletes {formatNumber(events)} of the project’s {counted(ofEvents, "event")}, dated{" "}
          {formatDates(dateIn(timezone, first), dateIn(timezone, last))}. They came from {bySource.join(", ")}.
        </span>
      </Notice>
      {warnings.length > 0 && (
        <Notice>
          <span className="data-text">{warnings.join(" ")}</span>
        </Notice>
      )}
      <Table label="Events that would go">
        <TableHead
          text={[nameCount > names.length ? `Largest of ${counted(nameCount, "name")}` : "Name"]}
          numbers={["Events"]}
        />
        <tbody>
          {names.map((row) => (
            <tr key={row.name}>
              <td className="data-text">{row.name}</td>
              <td className="number">{formatNumber(row.events)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
    </>
  );
}
