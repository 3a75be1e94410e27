import type { ReactNode } from "react";
import type { Dimension } from "../../../../src/query/expr/schema.ts";
import { breakdownByOf, type FunnelQuery } from "../../../../src/query/kinds/funnel/schema.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import type { Display } from "../../../../src/query/report.ts";
import { useGlossary } from "../../api/definitions.ts";
import { CommonSections, TimeFields, usesTimeFields } from "../../builder/common-fields.tsx";
import { type BuilderProps, MoreOptions, Section } from "../../builder/controls.tsx";
import { PropertiesEditor } from "../../builder/property-picker.tsx";
import { SegmentsSection } from "../../builder/segments-section.tsx";
import { AddSelector, SelectorEditor } from "../../builder/selector.tsx";
import { StepsEditor } from "../../builder/steps.tsx";
import { useList } from "../../builder/use-list.ts";
import { optionsOf, Select } from "../../forms/fields.tsx";
import { DurationField } from "../../forms/value-fields.tsx";

const COUNTS = optionsOf({ people: "Each person once", entries: "Every entry" });
const ENTRIES = optionsOf({ any: "Their best attempt", first: "Their first attempt only" });
const GROUPINGS = optionsOf({ firstEntry: "Their first entry", eachEntry: "Each of their entries" });
const GROUPING_HINTS = {
  firstEntry: "Each person is in one group, so the groups add up.",
  eachEntry: "A person can be in several groups.",
};
const ORDERS = optionsOf({ sequential: "Other events may come", strict: "No other event may come" });

export function FunnelBuilder({
  question,
  display,
  edit,
}: BuilderProps<FunnelQuery> & { display: Display }): ReactNode {
  const { steps, window, count, entry, order, exclude, holdConstant, breakdown, breakdownBy } = question;
  const rearrange = (next: FunnelQuery["steps"], places: number[]): void =>
    edit({
      steps: next,
      exclude: exclude.flatMap((barrier) => {
        const afterStep = gapAfter(barrier.afterStep, steps.length, places);
        return afterStep === undefined ? [] : { ...barrier, afterStep };
      }),
    });
  const glossary = useGlossary();
  // A property may be held constant under one of its names, and broken down by another.
  const merged = (one: Dimension): Dimension =>
    glossary && "property" in one && one.scope !== "builtin"
      ? { ...one, property: glossary.properties.mergedName(one.property) }
      : one;
  const usualGrouping = breakdownByOf({
    ...question,
    breakdown: breakdown.map(merged),
    holdConstant: holdConstant.map(merged),
    breakdownBy: undefined,
  });
  const grouping = breakdownBy ?? usualGrouping;
  const groupBy = (next: FunnelQuery["breakdownBy"]): void =>
    edit({ breakdownBy: next === usualGrouping ? undefined : next });
  const isPlain =
    count === "people" && entry === "any" && order === "sequential" && exclude.length + holdConstant.length === 0;

  return (
    <>
      <Section title="Steps">
        <StepsEditor value={steps} onChange={(next) => edit({ steps: next })} onRearrange={rearrange} />
      </Section>
      <DurationField
        label="Conversion window"
        path="window"
        value={window}
        onChange={(next) => edit({ window: next })}
      />
      <CommonSections question={question} edit={edit} event={steps[0].event} />
      <SegmentsSection display={display} edit={edit} />
      <MoreOptions isInUse={!isPlain || breakdownBy !== undefined || usesTimeFields(question)}>
        <Select label="Count" options={COUNTS} value={count} onChange={(next) => edit({ count: next })} />
        <Select label="Judge people by" options={ENTRIES} value={entry} onChange={(next) => edit({ entry: next })} />
        {breakdown.length > 0 && count === "people" && (
          <Select
            label="Group people by"
            hint={GROUPING_HINTS[grouping]}
            options={GROUPINGS}
            value={grouping}
            onChange={groupBy}
          />
        )}
        <Select label="Between steps" options={ORDERS} value={order} onChange={(next) => edit({ order: next })} />
        {steps.length > 1 && <Exclusions question={question} edit={edit} />}
        <Section title="The same at every step">
          <PropertiesEditor
            what="held property"
            event={steps[0].event}
            value={holdConstant}
            onChange={(next) => edit({ holdConstant: next })}
          />
        </Section>
        <TimeFields question={question} edit={edit} />
      </MoreOptions>
    </>
  );
}

/**
 * Where an exclusion goes when the steps are rearranged; `places` are their old indexes, in new order. It follows the
 * step before it, but stays ahead of the last step, so moving a step and back changes nothing. When a step is removed,
 * the gaps around it become one. Only an exclusion that is then before the first step or after the last is lost.
 */
function gapAfter(step: number, oldCount: number, places: readonly number[]): number | undefined {
  if (places.length >= oldCount) return Math.min(places.lastIndexOf(step - 1) + 1, places.length - 1);
  const stepsBefore = places.filter((old) => old < step).length;
  return stepsBefore > 0 && stepsBefore < places.length ? stepsBefore : undefined;
}

function Exclusions({ question: { steps, exclude }, edit }: BuilderProps<FunnelQuery>): ReactNode {
  const items = useList(exclude.length, { least: 0, most: QUESTION_LIMITS.filters }, (places) =>
    edit({ exclude: places.map((old) => exclude[old]) }),
  );
  const gaps = steps.slice(1).map((_, i) => ({ value: String(i + 1), label: `Between steps ${i + 1} and ${i + 2}` }));
  return (
    <Section title="Events that bar the way">
      {exclude.map((barrier, i) => {
        const onChange = (next: typeof barrier): void => edit({ exclude: exclude.with(i, next) });
        return (
          <SelectorEditor
            key={items[i].key}
            name={`Exclusion ${i + 1}`}
            value={barrier}
            onChange={onChange}
            entries={items[i].entries}
          >
            <Select
              label="Where"
              hidesLabel
              options={gaps}
              value={String(barrier.afterStep)}
              onChange={(step) => onChange({ ...barrier, afterStep: Number(step) })}
            />
          </SelectorEditor>
        );
      })}
      <AddSelector onAdd={(selector) => edit({ exclude: [...exclude, { ...selector, afterStep: 1 }] })}>
        Add exclusion
      </AddSelector>
    </Section>
  );
}
