import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { experimentMetricLabel } from "../../../../src/query/kinds/experiment/schema.ts";
import { withFilterMoved } from "../../../../src/query/warning.ts";
import { useAnswer } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { useNouns } from "../../api/units.ts";
import type { EditorProps } from "../../builder/controls.tsx";
import { BUCKET_SIZES, DatesBar } from "../../builder/date-controls.tsx";
import { BuilderLayout } from "../../builder/layout.tsx";
import { UnreadableAddress } from "../../builder/unreadable-address.tsx";
import { Select } from "../../forms/fields.tsx";
import { TestBuilder } from "../../kinds/experiment/builder.tsx";
import { firstTestQuestion } from "../../kinds/experiment/first-question.ts";
import { type TestQuery, testSchema } from "../../kinds/experiment/test.ts";
import { TestView } from "../../kinds/experiment/view.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { useAddressState } from "../../lib/address-state.ts";
import { dimensionName } from "../../lib/dimension-names.ts";
import { ExperimentTabs } from "./tabs.tsx";
import { useInitialGuess } from "./use-initial-guess.ts";

const INTERVALS = [...BUCKET_SIZES, { value: "" as const, label: "No timeline" }];

/** For tests that another tool ran. The address is its only state. */
export function AnalysePage(): ReactNode {
  const [asked, ask] = useAddressState<TestQuery>(testSchema);
  const { timezone, can } = useProject();
  const first = useInitialGuess("analyse", (known, call) => firstTestQuestion(known, call, timezone, can("read")));
  return (
    <ExperimentTabs>
      {asked instanceof Error ? (
        <UnreadableAddress error={asked} />
      ) : (
        <Loaded query={asked ? { ...first, data: asked } : first} height="28rem">
          {(question) => <Analysis value={question} onChange={ask} />}
        </Loaded>
      )}
    </ExperimentTabs>
  );
}

function Analysis({ value: question, onChange }: EditorProps<TestQuery>): ReactNode {
  const answer = useAnswer(question, { keepsLast: true });
  const edit = (changes: Partial<TestQuery>): void => onChange({ ...question, ...changes } as TestQuery);
  const counted = useNouns(question.unit);
  const arms = answer.data?.arms.map(({ name }) => name) ?? [];
  return (
    <BuilderLayout
      summary={question.metrics.map((metric) => experimentMetricLabel(metric, counted)).join(", ")}
      builder={<TestBuilder question={question} edit={edit} arms={arms} />}
    >
      <div className="stack">
        <DatesBar question={question} edit={edit}>
          <Select
            label="Interval"
            hidesLabel
            options={INTERVALS}
            value={question.interval ?? ""}
            onChange={(size) => edit({ interval: size || undefined })}
          />
        </DatesBar>
        <Loaded query={answer} height="25rem">
          {(data) =>
            data.warnings.some(({ code }) => code === "no_exposures") ? (
              <div className="card">
                <Empty icon={SearchX} title={`${counted.nobody} is in an arm`}>
                  No such event has “{dimensionName(data.query.variant)}” set on these dates. Choose the event at which
                  {counted.plural} entered the test, and the property that names their arm.
                </Empty>
              </div>
            ) : (
              <TestView
                answer={data}
                onMoveFilter={
                  answer.isPlaceholderData ? undefined : (move) => onChange(withFilterMoved(question, move))
                }
              />
            )
          }
        </Loaded>
      </div>
    </BuilderLayout>
  );
}
