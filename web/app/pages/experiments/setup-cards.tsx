import { type ReactNode, useState } from "react";
import { dimensionLabel } from "../../../../src/query/expr/labels.ts";
import type { Experiment } from "../../../../src/query/kinds/experiment/definition.ts";
import { experimentMetricLabel } from "../../../../src/query/kinds/experiment/schema.ts";
import { urlOf } from "../../api/client.ts";
import { useRead } from "../../api/hooks.ts";
import { useCounted } from "../../api/units.ts";
import { optionsOf, RadioButtons } from "../../forms/fields.tsx";
import { formatConfidence } from "../../kinds/experiment/format.ts";
import { CodeBlock } from "../../kit/copy.tsx";
import { Card } from "../../kit/layout.tsx";
import { MadeBy } from "../../kit/made-by.tsx";
import { Loaded } from "../../kit/states.tsx";
import { capitalised, durationLabel, formatPeople, formatPercent, joinWithDots } from "../../lib/format.ts";
import { quoteJs, quoteShell } from "../../lib/quote.ts";

const CALLERS = { tag: "Website tag", server: "Any server" };
const USES = {
  tag: "Put this in a script on a page that has the website tag.",
  server: "This is a dry run, which enters nobody. In your code, send the user's own id and leave out dryRun.",
};

export function PlanCard({ experiment }: { experiment: Experiment }): ReactNode {
  const { mode, arms, metrics, window, alpha, horizon, plannedPerArm, updateEvery } = experiment;
  const counted = useCounted();
  const sum = arms.reduce((total, { weight }) => total + weight, 0);
  const facts = {
    ...(counted.unit && { "Assigned by": `${capitalised(counted.singular)} (${dimensionLabel(counted.unit)})` }),
    Arms: joinWithDots(
      ...arms.map(({ name, weight }) => (mode === "split" ? `${name} ${formatPercent(weight / sum)}` : name)),
    ),
    ...(mode === "bandit" && { Weights: `Updated every ${durationLabel(updateEvery)}` }),
    Metrics: joinWithDots(...metrics.map((metric) => experimentMetricLabel(metric, counted))),
    Window: durationLabel(window),
    Judged: `${horizon === "fixed" ? "Once, at the end" : "At any time"}, with ${formatConfidence(alpha)} confidence`,
    "Planned size": `${formatPeople(plannedPerArm, counted)} in each arm`,
  };
  return (
    <Card title="Plan" subtitle={experiment.updatedAt && <MadeBy of={experiment} />}>
      <dl className="experiment-plan">
        {Object.entries(facts).map(([name, text]) => (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd className="breakable">{text}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

export function AssignCard({ experiment: { name, arms, unit } }: { experiment: Experiment }): ReactNode {
  const [caller, setCaller] = useState<keyof typeof CALLERS>("tag");
  const keys = useRead("GET /api/keys", {});
  const { singular, plural } = useCounted();
  const key = unit ? `test-${singular.replaceAll(" ", "-")}` : undefined;
  const snippets = {
    // A pushed call also works before the tag has loaded.
    tag: () => `window.footfall = window.footfall || [];
footfall.push(["assign", ${quoteJs(name)}, (arm) => {
  if (arm === ${quoteJs(arms[1].name)}) {
    // Show this version.
  }
}${key ? `, ${quoteJs(key)}` : ""}]);`,
    server: (writeKey: string) =>
      [
        `curl ${quoteShell(urlOf("/v1/assign").href)}`,
        `-u ${quoteShell(`${writeKey}:`)}`,
        `-d ${quoteShell(JSON.stringify({ experiment: name, key, userId: "test-user", dryRun: true }))}`,
      ].join(" \\\n  "),
  };
  return (
    <Card
      title={`Give ${plural} their arm`}
      subtitle={`Ask just where the versions differ. While it runs, asking enters the ${singular}, ${unit ? "which keeps its arm whoever asks" : "and they keep their arm"}.`}
    >
      <RadioButtons label="What asks" options={optionsOf(CALLERS)} value={caller} onChange={setCaller} />
      <Loaded query={keys} height="5rem">
        {({ write }) => <CodeBlock text={snippets[caller](write)} what="the snippet" />}
      </Loaded>
      <p className="muted small">
        {USES[caller]}
        {unit && ` In place of “${key}”, send the ${singular}'s ${unit.property}.`}
      </p>
    </Card>
  );
}
