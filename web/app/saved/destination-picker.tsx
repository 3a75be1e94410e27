import type { ReactNode } from "react";
import type { Destination } from "../../../src/library/delivery/destinations.ts";
import { useRead } from "../api/hooks.ts";
import { useProject } from "../api/project.ts";
import { FieldError } from "../forms/field-errors.tsx";
import { Checkbox } from "../forms/fields.tsx";
import { Loaded, WarningNotices } from "../kit/states.tsx";
import { useHref } from "../lib/location.ts";

export const DESTINATION_LABELS: Readonly<Record<Destination["kind"], string>> = {
  email: "E-mail",
  slack: "Slack",
  webhook: "Signed webhook",
};

interface PickerProps {
  /** The ids of the chosen destinations. */
  readonly value: readonly string[];
  onChange(ids: string[]): void;
}

/** For a request's field `destinationIds`. */
export function DestinationPicker({ value, onChange }: PickerProps): ReactNode {
  const [href, { can }] = [useHref(), useProject()];
  return (
    <fieldset className="field">
      <legend>Send to</legend>
      <Loaded query={useRead("GET /api/destinations", {})} height="3rem">
        {(destinations) => {
          const chosen = destinations.filter((one) => value.includes(one.id));
          const toggle = (toggled: Destination, isOn: boolean): void =>
            onChange(
              destinations.filter((one) => (one === toggled ? isOn : chosen.includes(one))).map((one) => one.id),
            );
          return (
            <div className="stack tight">
              {destinations.map((one) => (
                <Checkbox
                  key={one.id}
                  label={
                    <span className="breakable">
                      {one.name} <span className="muted">· {DESTINATION_LABELS[one.kind]}</span>
                    </span>
                  }
                  value={chosen.includes(one)}
                  onChange={(isOn) => toggle(one, isOn)}
                />
              ))}
              {destinations.length === 0 && (
                <p className="muted">
                  There is nowhere to send to yet.{" "}
                  {can("admin") ? (
                    <a href={href("alerts", { tab: "destinations" })}>Add a destination</a>
                  ) : (
                    "Ask an admin to add a destination."
                  )}
                </p>
              )}
              <WarningNotices messages={[...new Set(chosen.flatMap(({ warning }) => warning ?? []))]} />
            </div>
          );
        }}
      </Loaded>
      <FieldError path="destinationIds" value={value.join()} />
    </fieldset>
  );
}
