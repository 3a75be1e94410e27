import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import * as z from "zod";
import { EXPOSURE } from "../../../../src/model/exposure.ts";
import { banditSchema, experimentSchema } from "../../../../src/query/experiment/schema.ts";
import { experimentMetricLabel } from "../../../../src/query/labels.ts";
import { useAnswer, useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { BuilderLayout } from "../../builder/layout.tsx";
import { UNITS } from "../../builder/report-bar.tsx";
import type { Editing } from "../../builder/section.tsx";
import { Select } from "../../kit/fields.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { ResultView } from "../../questions/experiment/result-view.tsx";
import { unitFor } from "../../questions/ranges.ts";
import { Unreadable } from "../../questions/unreadable.tsx";
import { datesOfData, useVocabulary } from "../../questions/vocabulary.ts";
import { AnalyseBuilder, type TestQuery } from "./analyse-builder.tsx";
import { DatesBar } from "./dates-bar.tsx";
import { firstChoices } from "./first-choices.ts";
import { Frame } from "./frame.tsx";
import { useAddressed } from "./use-addressed.ts";

const testSchema = z.discriminatedUnion("kind", [experimentSchema, banditSchema]);
const INTERVALS = [...UNITS, { value: "" as const, label: "No timeline" }];

/** For tests that another tool ran. The address is its only state. */
export function AnalysePage(): ReactNode {
  const [asked, ask] = useAddressed<TestQuery>(testSchema);
  const vocabulary = useVocabulary();
  const { timezone } = useProject();
  const latest = useRead("GET /api/events", { event: EXPOSURE.event, limit: 1 });
  const stored = useRead("GET /api/experiments", {});
  if (asked instanceof Error)
    return (
      <Frame>
        <Unreadable error={asked} />
      </Frame>
    );
  return (
    <Frame>
      <Loaded
        query={latest.isPending || stored.isPending ? { ...vocabulary, data: undefined } : vocabulary}
        height="28rem"
      >
        {(known) => {
          const { entry, goal } = firstChoices(known);
          const exposed = latest.data?.events[0]?.properties;
          const name = exposed?.[EXPOSURE.experiment];
          const filters = typeof name === "string" ? [{ property: EXPOSURE.experiment, op: "eq", value: name }] : [];
          const first = {
            kind: stored.data?.some((one) => one.name === name && one.mode === "bandit") ? "bandit" : "experiment",
            exposure: { event: exposed ? EXPOSURE.event : entry, filters },
            metrics: [{ event: goal }],
            interval: unitFor(datesOfData(known, timezone)),
          };
          return <Analysis value={asked ?? testSchema.parse(first)} onChange={ask} />;
        }}
      </Loaded>
    </Frame>
  );
}

function Analysis({ value: question, onChange }: Editing<TestQuery>): ReactNode {
  const answer = useAnswer(question, { keepsLast: true });
  const edit = (changes: Partial<TestQuery>): void => onChange({ ...question, ...changes } as TestQuery);
  const arms = answer.data?.arms.map(({ name }) => name) ?? [];
  return (
    <BuilderLayout
      summary={question.metrics.map(experimentMetricLabel).join(", ")}
      builder={<AnalyseBuilder question={question} edit={edit} arms={arms} />}
    >
      <div className="stack">
        <DatesBar question={question} edit={edit}>
          <Select
            label="Interval"
            hidesLabel
            options={INTERVALS}
            value={question.interval ?? ""}
            onChange={(unit) => edit({ interval: unit || undefined })}
          />
        </DatesBar>
        <Loaded query={answer} height="25rem">
          {(data) =>
            data.warnings.some(({ code }) => code === "no_exposures") ? (
              <div className="card">
                <Empty icon={SearchX} title="Nobody is in an arm">
                  No such event has “{data.query.variant.property}” set on these dates. Choose the event at which people
                  entered the test, and the property that names their arm.
                </Empty>
              </div>
            ) : (
              <ResultView answer={data} />
            )
          }
        </Loaded>
      </div>
    </BuilderLayout>
  );
}
