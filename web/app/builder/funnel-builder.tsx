import type { ReactNode } from "react";
import type { FunnelQuery } from "../../../src/query/funnel.ts";
import { QUESTION_LIMITS } from "../../../src/query/limits.ts";
import { optionsOf, Select } from "../kit/fields.tsx";
import { DurationField } from "../kit/value-fields.tsx";
import { type BuilderProps, CommonSections, NowField } from "./common.tsx";
import { useList } from "./list.ts";
import { PropertiesEditor } from "./property-picker.tsx";
import { MoreOptions, Section } from "./section.tsx";
import { AddSelector, SelectorEditor } from "./selector.tsx";
import { StepsEditor } from "./steps.tsx";

const COUNTS = optionsOf({ people: "Each person once", entries: "Every entry" });
const ENTRIES = optionsOf({ any: "Their best attempt", first: "Their first attempt only" });
const ORDERS = optionsOf({ sequential: "Other events may come", strict: "No other event may come" });

export function FunnelBuilder({ question, edit }: BuilderProps<FunnelQuery>): ReactNode {
  const { steps, window, count, entry, order, exclude, holdConstant, now } = question;
  const rearrange = (next: FunnelQuery["steps"], places: number[]): void =>
    edit({
      steps: next,
      // An exclusion follows the step that it comes after, unless that goes or becomes the last.
      exclude: exclude
        .map((barrier) => ({ ...barrier, afterStep: places.lastIndexOf(barrier.afterStep - 1) + 1 }))
        .filter(({ afterStep }) => afterStep >= 1 && afterStep < places.length),
    });
  const isPlain =
    count === "people" && entry === "any" && order === "sequential" && exclude.length + holdConstant.length === 0;

  return (
    <>
      <Section title="Steps">
        <StepsEditor value={steps} onChange={(next) => edit({ steps: next })} onRearrange={rearrange} />
      </Section>
      <DurationField label="Conversion window" value={window} onChange={(next) => edit({ window: next })} />
      <CommonSections question={question} edit={edit} event={steps[0].event} />
      <MoreOptions isInUse={!isPlain || now !== undefined}>
        <Select label="Count" options={COUNTS} value={count} onChange={(next) => edit({ count: next })} />
        <Select label="Judge people by" options={ENTRIES} value={entry} onChange={(next) => edit({ entry: next })} />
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
        <NowField question={question} edit={edit} />
      </MoreOptions>
    </>
  );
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
