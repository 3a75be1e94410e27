import type { UseMutationResult } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { ROLLUP_LIMITS, type Rollup, rollupSchema } from "../../../../../src/query/rollup.ts";
import { REGISTER_COUNTS, standardError } from "../../../../../src/sketch/hyperloglog.ts";
import { ApiError } from "../../../api/client.ts";
import { refreshAll, useCall, useSingleMutation, useWrite } from "../../../api/hooks.ts";
import { Chip, MoreOptions, Section } from "../../../builder/controls.tsx";
import { EventPicker, namesIn } from "../../../builder/event-picker.tsx";
import { PropertiesEditor } from "../../../builder/property-picker.tsx";
import { Checkbox, Select, TextField } from "../../../forms/fields.tsx";
import { FormDialog } from "../../../forms/form.tsx";
import { DurationField } from "../../../forms/value-fields.tsx";
import { toast } from "../../../kit/toasts.tsx";
import { explain } from "../../../lib/error-wording.ts";
import { formatNumber, formatPercent } from "../../../lib/format.ts";

const BLANK: Rollup = { ...rollupSchema.parse({ name: "blank" }), name: "" };

const LISTS = [
  { field: "dimensions", title: "Split by", what: "dimension", most: ROLLUP_LIMITS.dimensions },
  { field: "sums", title: "Sums", what: "sum", most: ROLLUP_LIMITS.measures },
  { field: "distinct", title: "Distinct values, estimated", what: "distinct count", most: ROLLUP_LIMITS.measures },
] as const;

const PRECISIONS = REGISTER_COUNTS.map((count) => ({
  value: String(count),
  label: `About ${formatPercent(standardError(count))} (${formatNumber(count)} registers)`,
}));

/** Changes `rollup`, or adds one. `taken` are the names that a new one must not have, as it would replace theirs. */
export function RollupDialog({
  rollup,
  taken = [],
  onClose,
}: {
  rollup?: Rollup;
  taken?: readonly string[];
  onClose(): void;
}): ReactNode {
  const { add, cancel } = useRollupBuild(rollup);
  const [draft, setDraft] = useState(rollup ?? BLANK);
  const edit = (changes: Partial<Rollup>): void => setDraft({ ...draft, ...changes });
  const { name, events, people, hourlyFor, registers } = draft;
  const isTaken = taken.includes(name) && !add.isPending;
  const onSuccess = (): void => {
    toast(`The rollup ${name} is ready.`);
    onClose();
  };
  return (
    <FormDialog
      title={rollup ? `Change ${name}` : "Add a rollup"}
      action={rollup ? "Rebuild" : "Build"}
      change={add}
      onSubmit={() => add.mutate(draft, { onSuccess })}
      canStop
      onClose={() => {
        cancel();
        onClose();
      }}
    >
      {!rollup && (
        <TextField
          label="Name"
          path="name"
          required
          autoFocus
          value={name}
          onChange={(next) => edit({ name: next })}
          aria-invalid={isTaken}
          hint={isTaken ? "Another rollup has this name." : "Letters, digits, dashes and underscores."}
        />
      )}
      <Section title="Count">
        <EventPicker
          isStored
          trigger={<Chip label="Event" text={events?.join(" or ") ?? "Any event"} />}
          value={events}
          onChange={(next) => edit({ events: next === undefined ? next : namesIn(next) })}
        />
        <Checkbox label="Also estimate unique people" value={people} onChange={(next) => edit({ people: next })} />
      </Section>
      {LISTS.map(({ field, title, ...list }) => (
        <Section key={field} title={title}>
          <PropertiesEditor
            {...list}
            isEventOnly
            isStored
            event={events}
            value={draft[field].map((property) => ({ property, scope: "event" }))}
            onChange={(next) => edit({ [field]: next.flatMap((one) => ("property" in one ? one.property : [])) })}
          />
        </Section>
      ))}
      <MoreOptions isInUse={hourlyFor !== BLANK.hourlyFor || registers !== BLANK.registers}>
        <DurationField
          label="Keep by the hour for"
          path="hourlyFor"
          value={hourlyFor}
          onChange={(next) => edit({ hourlyFor: next })}
        />
        <Select
          label="Typical error of estimates"
          options={PRECISIONS}
          value={String(registers)}
          onChange={(next) => edit({ registers: Number(next) as Rollup["registers"] })}
        />
      </MoreOptions>
      <p className="muted small">It is filled in from all history, which takes a while in a large project.</p>
    </FormDialog>
  );
}

export function RemoveRollupDialog({ name, onClose }: { name: string; onClose(): void }): ReactNode {
  const remove = useWrite("POST /api/rollups/remove");
  return (
    <FormDialog
      title={`Remove ${name}?`}
      action="Remove"
      isDangerous
      change={remove}
      onSubmit={() => remove.mutate({ name }, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>The events stay. Trends that used it are counted from them again, which may be slower.</p>
    </FormDialog>
  );
}

/** Builds a rollup in place of `earlier`, if there is one. `cancel` takes back a build that is under way. */
function useRollupBuild(earlier: Rollup | undefined): {
  add: UseMutationResult<unknown, Error, Rollup>;
  cancel(): void;
} {
  const call = useCall();
  const [building] = useState(() => new AbortController());
  const add = useSingleMutation({
    mutationFn: (rollup: Rollup) => call("POST /api/rollups/add", rollup, { signal: building.signal }),
    onSuccess: () => void refreshAll(),
  });

  /** Aborting is not enough: the server has the definition by then, and its upkeep would finish the work. */
  async function takeBack({ name }: Rollup): Promise<void> {
    building.abort();
    try {
      await (earlier ? call("POST /api/rollups/add", earlier) : call("POST /api/rollups/remove", { name }));
    } catch (error) {
      const neverArrived = error instanceof ApiError && error.code === "unknown_rollup";
      if (!neverArrived) return toast(`The rollup ${name} could not be cancelled. ${explain(error)}`);
    } finally {
      void refreshAll();
    }
    toast(earlier ? `Cancelled. The rollup ${name} is as it was.` : `Cancelled. The rollup ${name} was not added.`);
  }

  return { add, cancel: () => void (add.isPending && takeBack(add.variables)) };
}
