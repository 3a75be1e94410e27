import type { ReactNode } from "react";
import type { RetentionQuery } from "../../../../src/query/kinds/retention/schema.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import type { Display } from "../../../../src/query/report.ts";
import { useCounted } from "../../api/units.ts";
import { CommonSections, TimeFields, usesTimeFields } from "../../builder/common-fields.tsx";
import { type BuilderProps, MoreOptions, Section } from "../../builder/controls.tsx";
import { MeasureEditor } from "../../builder/measure.tsx";
import { SegmentsSection } from "../../builder/segments-section.tsx";
import { SelectorEditor } from "../../builder/selector.tsx";
import { optionsOf, Select } from "../../forms/fields.tsx";
import { CountField } from "../../forms/value-fields.tsx";
import { capitalised } from "../../lib/format.ts";

const VALUES = { none: "None", sum: "Sum of", count: "Number of returns" };
const COHORTS = optionsOf({ first: "Of their first start ever", recurring: "Of every period with a start" });
const MODES = optionsOf({ on: "In that period", onOrAfter: "In that period or any later" });

export function RetentionBuilder({
  question,
  display,
  edit,
}: BuilderProps<RetentionQuery> & { display: Display }): ReactNode {
  const { start, return: back = start, period, periods, cohort, mode, clock, value } = question;
  const { singular, plural, who } = useCounted();
  const clocks = optionsOf({ calendar: "By the calendar", rolling: `From each ${singular}'s start` });
  return (
    <>
      <Section title={`${capitalised(plural)} ${who} did`}>
        <SelectorEditor name="Start" value={start} onChange={(next) => edit({ start: next })} />
      </Section>
      <Section title="And came back to do">
        <SelectorEditor name="Return" value={back} onChange={(next) => edit({ return: next })} />
      </Section>
      <CountField
        label={`Number of ${period}s to follow`}
        path="periods"
        min={1}
        max={QUESTION_LIMITS.retentionPeriods}
        value={periods}
        onChange={(next) => edit({ periods: next })}
      />
      <Section title="Value">
        <MeasureEditor
          labels={VALUES}
          event={back.event}
          value={value ?? { measure: "none" }}
          onChange={({ measure, property }) => edit({ value: measure === "none" ? undefined : { measure, property } })}
        />
      </Section>
      <CommonSections
        question={question}
        edit={(changes) => edit(changes, changes.breakdown && { group: undefined })}
        event={start.event}
      />
      <SegmentsSection display={display} edit={edit} />
      <MoreOptions isInUse={cohort !== "first" || mode !== "on" || clock !== "calendar" || usesTimeFields(question)}>
        <Select
          label={`${capitalised(plural)} join the cohort`}
          options={COHORTS}
          value={cohort}
          onChange={(next) => edit({ cohort: next })}
        />
        <Select label="Count a return" options={MODES} value={mode} onChange={(next) => edit({ mode: next })} />
        <Select label="Periods run" options={clocks} value={clock} onChange={(next) => edit({ clock: next })} />
        <TimeFields question={question} edit={edit} />
      </MoreOptions>
    </>
  );
}
