import { hashKey } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { ExperimentQuery } from "../../../../src/query/kinds/experiment/schema.ts";
import { useCall } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { CountedBy, useCounted } from "../../api/units.ts";
import { CommonSections, TimeFields, usesTimeFields } from "../../builder/common-fields.tsx";
import { type BuilderProps, Chip, MoreOptions, Section } from "../../builder/controls.tsx";
import { CountBy } from "../../builder/count-by.tsx";
import { namesIn } from "../../builder/event-picker.tsx";
import { PropertyChip } from "../../builder/property-picker.tsx";
import { SelectorEditor } from "../../builder/selector.tsx";
import { optionsOf, RadioButtons, Select } from "../../forms/fields.tsx";
import { SearchList } from "../../forms/search-list.tsx";
import { Flyout } from "../../kit/overlays.tsx";
import { TOAST_ON_ERROR } from "../../kit/toasts.tsx";
import { capitalised } from "../../lib/format.ts";
import { JudgingFields } from "./fields.tsx";
import { latestTestAt, NO_PLAN, planOf, storedName, type Test, testFilters } from "./find-test.ts";
import { MetricsEditor } from "./metrics-editor.tsx";
import type { TestQuery } from "./test.ts";
import { WeightsEditor } from "./weights-editor.tsx";

/** `arms` are those of the latest answer. */
type Props = BuilderProps<TestQuery> & { readonly arms: readonly string[] };

const KINDS = optionsOf({ experiment: "A/B test", bandit: "Bandit" });

const MIXED = optionsOf({
  auto: "Leave out if the split is even",
  leftOut: "Leave out",
  firstArm: "Count in their first arm",
});

export function TestBuilder(props: Props): ReactNode {
  return (
    <CountedBy unit={props.question.unit}>
      <TestFields {...props} />
    </CountedBy>
  );
}

function TestFields({ question, edit, arms }: Props): ReactNode {
  const { plural, who } = useCounted();
  const { kind, exposure, variant, metrics } = question;
  return (
    <>
      <RadioButtons
        label="Kind of test"
        options={KINDS}
        value={kind}
        onChange={(next) =>
          edit({ kind: next, control: undefined, metrics: metrics.slice(0, 1) } as Partial<TestQuery>)
        }
      />
      <CountBy value={question.unit} onChange={(unit) => edit({ unit })} />
      <Section title={`${capitalised(plural)} enter at`}>
        <ExposureEditor
          question={question}
          edit={(changes) => edit(kind === "bandit" ? { ...changes, control: undefined } : changes)}
        />
      </Section>
      <Section title="Their arm is named by">
        <PropertyChip
          label="Arm property"
          event={exposure.event}
          value={variant}
          onPick={(next) => edit({ ...NO_PLAN, variant: next })}
        />
      </Section>
      {question.kind === "experiment" && (
        <Section title="Control">
          <Flyout
            label="Choose the control"
            trigger={<Chip label="Control" text={question.control ?? arms[0] ?? "control"} />}
          >
            {(close) => (
              <ArmList
                arms={arms}
                onPick={(control) => {
                  close();
                  edit({ control });
                }}
              />
            )}
          </Flyout>
        </Section>
      )}
      <WeightsEditor question={question} edit={edit} arms={arms} />
      <Section title="Metrics">
        <MetricsEditor
          most={kind === "bandit" ? 1 : undefined}
          exposure={exposure.event}
          value={metrics}
          onChange={(next) => edit({ metrics: next })}
        />
      </Section>
      <JudgingFields question={question} edit={edit} />
      <CommonSections question={question} edit={edit} event={exposure.event} />
      <MoreOptions isInUse={question.mixedPeople !== undefined || usesTimeFields(question)}>
        <Select
          label={`${capitalised(plural)} ${who} saw several arms`}
          options={MIXED}
          value={question.mixedPeople ?? "auto"}
          onChange={(next) => edit({ mixedPeople: next === "auto" ? undefined : next })}
        />
        <TimeFields question={question} edit={edit} />
      </MoreOptions>
    </>
  );
}

/** The arms of this test, the control first. The property's other values belong to other tests. */
function ArmList({ arms, onPick }: { arms: readonly string[]; onPick(arm: string): void }): ReactNode {
  const [text, setText] = useState("");
  const suggestions = arms
    .filter((arm) => arm.toLowerCase().includes(text.toLowerCase()))
    .map((arm) => ({ id: arm, label: arm, isChosen: arm === arms[0], onPick: () => onPick(arm) }));
  return <SearchList label="Search arms" text={text} onText={setText} suggestions={suggestions} />;
}

/** Choosing another event, or another test's name, picks another test, so the control and the weights are replaced. */
function ExposureEditor({ question: { exposure }, edit }: BuilderProps<Test>): ReactNode {
  const [call, { can }] = [useCall(), useProject()];

  function editOnceFound(finding: Promise<Partial<Test>>): void {
    const { href } = location;
    finding.then((changes) => href === location.href && edit(changes), TOAST_ON_ERROR.onError);
  }

  function change(next: ExperimentQuery["exposure"]): void {
    const [before, after] = [namesIn(exposure.event), namesIn(next.event)];
    if (after.length > 0 && !after.some((name) => before.includes(name))) {
      const unknown = { ...NO_PLAN, exposure: { event: next.event, filters: [] } };
      editOnceFound(latestTestAt(after[0], call, can("read")).then((test) => test ?? unknown));
    } else if (hashKey(testFilters(next)) === hashKey(testFilters(exposure))) {
      edit({ exposure: next });
    } else if (storedName(next) === undefined) {
      edit({ ...NO_PLAN, exposure: next });
    } else {
      editOnceFound(planOf(next, call).then((plan) => ({ ...plan, exposure: next })));
    }
  }

  return <SelectorEditor name="Exposure" value={exposure} onChange={change} />;
}
