import "./experiments.css";
import type { ReactNode } from "react";
import * as z from "zod";
import { EXPOSURE } from "../../../../src/model/facts.ts";
import {
  type Definition,
  definitionSchema,
  type Experiment,
} from "../../../../src/query/kinds/experiment/definition.ts";
import { metricSchema, testFields } from "../../../../src/query/kinds/experiment/schema.ts";
import { powerSchema } from "../../../../src/query/kinds/power/schema.ts";
import { durationSchema } from "../../../../src/query/timeframe.ts";
import { useWrite } from "../../api/hooks.ts";
import { CountedBy, useUnitNamer } from "../../api/units.ts";
import { useNames } from "../../api/vocabulary.ts";
import { UnreadableAddress } from "../../builder/unreadable-address.tsx";
import { ErrorNotice, FieldError } from "../../forms/field-errors.tsx";
import { optionsOf, RadioButtons, TextField } from "../../forms/fields.tsx";
import { Form } from "../../forms/form.tsx";
import { DurationField } from "../../forms/value-fields.tsx";
import { JudgingFields } from "../../kinds/experiment/fields.tsx";
import { likelyEvents } from "../../kinds/experiment/first-question.ts";
import { MetricsEditor } from "../../kinds/experiment/metrics-editor.tsx";
import { Button, LinkButton } from "../../kit/button.tsx";
import { Card, Page } from "../../kit/layout.tsx";
import { Loaded, Notice } from "../../kit/states.tsx";
import { useAddressState } from "../../lib/address-state.ts";
import { navigate, useHref, useLocation } from "../../lib/location.ts";
import { ArmsEditor, newArm } from "./arms-editor.tsx";
import { MODES, useExperiment } from "./stored.ts";
import { UnitField } from "./unit-field.tsx";

/** What the power calculator hands over. */
const planSchema = z.object({
  ...testFields,
  arms: powerSchema.shape.arms,
  metric: metricSchema.optional(),
  // A power question can count what cannot be assigned, such as sessions.
  unit: definitionSchema.shape.unit.catch(undefined),
});

/** The form as it is being filled in. What is wrong with it is said on saving. */
const draftSchema = definitionSchema.extend({
  name: z.string(),
  arms: z.array(z.object({ name: z.string(), weight: z.number() })),
  updateEvery: durationSchema,
});

const MODE_HINTS = {
  split: "The split follows the weights you give. Best for learning how large the effect is.",
  bandit:
    "The split starts even, and moves to the arm that does best on the first metric. Best for earning while you learn.",
};

export function DefinePage(): ReactNode {
  const name = useLocation().params.get("name");
  return (
    <Page title={name === null ? "New experiment" : `Edit ${name}`}>
      {name === null ? <NewForm /> : <EditForm key={name} name={name} />}
    </Page>
  );
}

function NewForm(): ReactNode {
  const [given] = useAddressState(planSchema);
  return (
    <Loaded query={useNames()} height="28rem">
      {(known) => {
        if (given instanceof Error) return <UnreadableAddress error={given} />;
        const { arms, metric = { event: likelyEvents(known).goals[0] }, ...plan } = given ?? planSchema.parse({});
        const draft = {
          ...plan,
          name: "unnamed",
          arms: Array.from({ length: arms }, (_, i) => newArm(i)),
          metrics: [metric],
        };
        return <DefinitionForm first={{ ...definitionSchema.parse(draft), name: "" }} />;
      }}
    </Loaded>
  );
}

function EditForm({ name }: { name: string }): ReactNode {
  return (
    <Loaded query={useExperiment(name)} height="28rem">
      {(experiment) => <DefinitionForm first={definitionSchema.strip().parse(experiment)} status={experiment.status} />}
    </Loaded>
  );
}

function DefinitionForm({ first, status }: { first: Definition; status?: Experiment["status"] }): ReactNode {
  const [draft, setDraft] = useAddressState<Definition>(draftSchema, "draft");
  const href = useHref();
  const nounsOf = useUnitNamer();
  const save = useWrite(status ? "POST /api/experiments/set" : "POST /api/experiments/add");
  if (draft instanceof Error) return <UnreadableAddress error={draft} />;
  const definition = draft ?? first;
  const edit = (changes: Partial<Definition>): void => setDraft({ ...definition, ...changes });
  const { name, description, mode, arms, metrics, updateEvery, unit = null } = definition;
  const hasStarted = status !== undefined && status !== "draft";
  return (
    <CountedBy unit={unit ?? undefined}>
      <Form
        className="stack define-form"
        change={save}
        onSubmit={() =>
          save.mutate(hasStarted ? { name, description, metrics } : definition, {
            onSuccess: () => navigate(href("experiment", { name })),
          })
        }
      >
        {hasStarted && (
          <Notice>
            It has started, so its arms, its first metric and the way it is judged are fixed. Choosing metrics after
            seeing the result makes false wins likelier.
          </Notice>
        )}
        <Card title="What you are testing">
          {!status && (
            <TextField
              label="Name"
              path="name"
              required
              maxLength={63}
              placeholder="new-checkout"
              hint="Your code asks for it by this name. Letters, digits, dots, dashes and underscores."
              value={name}
              onChange={(next) => edit({ name: next })}
            />
          )}
          <TextField
            label="Description"
            maxLength={2_000}
            value={description}
            onChange={(next) => edit({ description: next })}
          />
        </Card>
        {!hasStarted && (
          <Card
            title="Arms"
            subtitle={`The versions that ${nounsOf(unit ?? undefined).plural} get. The first is the control, which the others are compared with.`}
          >
            <UnitField value={unit} onChange={(next) => edit({ unit: next })} />
            <div className="stack tight">
              <RadioButtons
                label="Mode"
                options={optionsOf(MODES)}
                value={mode}
                onChange={(next) => edit({ mode: next })}
              />
              <p className="muted small">{MODE_HINTS[mode]}</p>
            </div>
            <ArmsEditor hasWeights={mode === "split"} value={arms} onChange={(next) => edit({ arms: next })} />
            {mode === "bandit" && (
              <div className="columns">
                <DurationField
                  label="Update the weights every"
                  path="updateEvery"
                  value={updateEvery}
                  onChange={(next) => edit({ updateEvery: next })}
                />
              </div>
            )}
          </Card>
        )}
        <Card title="Metrics" subtitle="The first decides the result. Add others to see what a win costs.">
          <MetricsEditor exposure={EXPOSURE.event} value={metrics} onChange={(next) => edit({ metrics: next })} />
          <FieldError path="metrics[0]" value={JSON.stringify(metrics[0])} />
        </Card>
        {!hasStarted && (
          <Card title="How it is judged" subtitle="These cannot change after the start.">
            <div className="columns">
              <JudgingFields needsSize question={definition} edit={edit} />
            </div>
          </Card>
        )}
        <ErrorNotice error={save.error} />
        <div className="row">
          <Button type="submit" tone="primary" isPending={save.isPending}>
            {status ? "Save changes" : "Save as draft"}
          </Button>
          <LinkButton href={status ? href("experiment", { name }) : href("experiments")}>Cancel</LinkButton>
        </div>
      </Form>
    </CountedBy>
  );
}
