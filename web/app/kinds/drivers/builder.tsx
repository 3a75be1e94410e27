import type { ReactNode } from "react";
import type { DriversQuery } from "../../../../src/query/kinds/drivers/schema.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import { useCounted } from "../../api/units.ts";
import { FiltersSection, LimitField, TimeFields } from "../../builder/common-fields.tsx";
import { type BuilderProps, MoreOptions, Section } from "../../builder/controls.tsx";
import { CountBy } from "../../builder/count-by.tsx";
import { PropertiesEditor } from "../../builder/property-picker.tsx";
import { SelectorEditor } from "../../builder/selector.tsx";
import { Checkbox } from "../../forms/fields.tsx";
import { DurationField } from "../../forms/value-fields.tsx";
import { capitalised } from "../../lib/format.ts";

export function DriversBuilder({ question, edit }: BuilderProps<DriversQuery>): ReactNode {
  const { start, goal, observe, window, properties, leaveOutEarly, unit, now } = question;
  const { plural, who } = useCounted();
  return (
    <>
      <CountBy value={unit} onChange={(next) => edit({ unit: next })} />
      <Section title={`${capitalised(plural)} ${who} first did`}>
        <SelectorEditor name="Start" value={start} onChange={(next) => edit({ start: next })} />
        <DurationField
          label="Watch them for"
          path="observe"
          value={observe}
          onChange={(next) => edit({ observe: next })}
        />
      </Section>
      <Section title="And after that did">
        <SelectorEditor name="Goal" value={goal} onChange={(next) => edit({ goal: next })} />
        <DurationField
          label="Within, from their start"
          path="window"
          value={window}
          onChange={(next) => edit({ window: next })}
        />
        <Checkbox
          label="Leave out those who did it early"
          value={leaveOutEarly}
          onChange={(next) => edit({ leaveOutEarly: next })}
        />
      </Section>
      <Section title="Besides events, also try">
        <PropertiesEditor
          what="property"
          most={QUESTION_LIMITS.driverProperties}
          event={start.event}
          value={properties}
          onChange={(next) => edit({ properties: next })}
        />
      </Section>
      <FiltersSection question={question} edit={edit} event={start.event} />
      <MoreOptions isInUse={now !== undefined}>
        <LimitField label="Most drivers to show" question={question} edit={edit} />
        <TimeFields question={question} edit={edit} />
      </MoreOptions>
    </>
  );
}
