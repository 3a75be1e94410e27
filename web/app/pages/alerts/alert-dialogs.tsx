import { type ReactNode, useState } from "react";
import { ALERT_LIMITS, type Alert, type BuiltInType } from "../../../../src/library/alerts/schema.ts";
import { BUILT_IN } from "../../../../src/library/alerts/wording.ts";
import { useAlerts, useAlertWrite } from "../../api/alerts.ts";
import { useCall, useSingleMutation } from "../../api/hooks.ts";
import { Checkbox, TextField } from "../../forms/fields.tsx";
import { FormDialog } from "../../forms/form.tsx";
import { DurationField } from "../../forms/value-fields.tsx";
import { DestinationPicker } from "../../saved/destination-picker.tsx";

interface AlertProps {
  readonly alert: Alert;
  onClose(): void;
}

export function SwitchOnDialog({ types, onClose }: { types: readonly BuiltInType[]; onClose(): void }): ReactNode {
  const [call, { refetch }] = [useCall(), useAlerts()];
  const [chosen, choose] = useState(types);
  const [destinationIds, setDestinations] = useState<string[]>([]);
  const add = useSingleMutation({
    async mutationFn() {
      // An earlier try may have added some.
      const { data: existing = [] } = await refetch();
      for (const type of chosen)
        if (existing.every(({ rule }) => rule.type !== type))
          await call("POST /api/alerts/add", { rule: { type }, destinationIds });
      await refetch();
    },
    onSuccess: onClose,
  });
  return (
    <FormDialog title="Built-in alerts" action="Switch on" change={add} onSubmit={() => add.mutate()} onClose={onClose}>
      {types.map((type) => (
        <Checkbox
          key={type}
          label={
            <span>
              {BUILT_IN[type].name}
              <br />
              <span className="muted small">{BUILT_IN[type].description}</span>
            </span>
          }
          value={chosen.includes(type)}
          onChange={(isOn) => choose(types.filter((one) => (one === type ? isOn : chosen.includes(one))))}
        />
      ))}
      <DestinationPicker value={destinationIds} onChange={setDestinations} />
    </FormDialog>
  );
}

export function BuiltInDialog({ alert, onClose }: AlertProps): ReactNode {
  const [name, setName] = useState(alert.name);
  const [rule, setRule] = useState(alert.rule);
  const [destinationIds, setDestinations] = useState([...alert.destinationIds]);
  const set = useAlertWrite("POST /api/alerts/set", onClose);
  // A finding's key is `event NAME` or `source NAME`.
  const silent = alert.firing.map(({ key }) => key.slice(key.indexOf(" ") + 1));
  const submit = (): void => set.mutate({ id: alert.id, name, rule, destinationIds });
  return (
    <FormDialog title="Edit alert" action="Save" change={set} onSubmit={submit} onClose={onClose}>
      <TextField
        label="Name"
        path="name"
        required
        maxLength={ALERT_LIMITS.nameLength}
        value={name}
        onChange={setName}
      />
      {rule.type === "silence" && alert.rule.type === "silence" && (
        <>
          <DurationField
            label="Wait for late events"
            path="rule.wait"
            value={rule.wait}
            onChange={(wait) => setRule({ ...rule, wait })}
          />
          {[...new Set([...silent, ...alert.rule.except])].map((one) => (
            <Checkbox
              key={one}
              label={<span className="breakable">Do not watch “{one}”</span>}
              value={rule.except.includes(one)}
              onChange={(isOn) =>
                setRule({
                  ...rule,
                  except: isOn ? [...rule.except, one] : rule.except.filter((other) => other !== one),
                })
              }
            />
          ))}
        </>
      )}
      <DestinationPicker value={destinationIds} onChange={setDestinations} />
    </FormDialog>
  );
}

export function DeleteAlertDialog({ alert: { id, name }, onClose }: AlertProps): ReactNode {
  const remove = useAlertWrite("POST /api/alerts/remove", onClose);
  return (
    <FormDialog
      title="Delete alert"
      action="Delete"
      isDangerous
      change={remove}
      onSubmit={() => remove.mutate({ id })}
      onClose={onClose}
    >
      <p className="breakable">“{name}” will be deleted, and will send nothing more.</p>
    </FormDialog>
  );
}
