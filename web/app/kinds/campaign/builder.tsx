import { Trash2, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { dimensionLabel } from "../../../../src/query/expr/labels.ts";
import type { Dimension, SelectorQuery } from "../../../../src/query/expr/schema.ts";
import { type CampaignQuery, type CampaignRole, campaignColumns } from "../../../../src/query/kinds/campaign/schema.ts";
import type { Display } from "../../../../src/query/report.ts";
import { FiltersSection, LimitField, TimeFields, usesTimeFields } from "../../builder/common-fields.tsx";
import { type BuilderProps, MoreOptions, Section } from "../../builder/controls.tsx";
import { PropertiesEditor, PropertyChip } from "../../builder/property-picker.tsx";
import { SegmentsSection } from "../../builder/segments-section.tsx";
import { AddSelector, SelectorEditor } from "../../builder/selector.tsx";
import { optionsOf, Select } from "../../forms/fields.tsx";
import { DurationField } from "../../forms/value-fields.tsx";
import { IconButton } from "../../kit/button.tsx";
import { touchEventsOf } from "./lines.ts";

type Props = BuilderProps<CampaignQuery>;

const MODELS = optionsOf({ lastTouch: "The last touch", firstTouch: "The first touch" });
const NAMES = { impression: "Impression", open: "Open", click: "Click", conversion: "Conversion", cost: "Cost" };

export function CampaignBuilder({ question, display, edit: change }: Props & { display: Display }): ReactNode {
  const { by, impression, open, click, conversion, revenue, attribution } = question;
  const event = touchEventsOf(question);

  /** The rows stay sorted by a column that the table has. */
  function edit(changes: Partial<CampaignQuery>): void {
    const columns = campaignColumns({ ...question, ...changes });
    change({ ...changes, ...(!columns.includes(question.sort) && { sort: columns[0] }) });
  }

  /** Changing a dimension ends the drill-down from that dimension on. */
  function editRows(next: Dimension[]): void {
    const changed = by.findIndex((old, i) => old !== next[i]);
    edit({ by: next, within: question.within.slice(0, changed < 0 ? undefined : changed) });
  }

  const attribute = (changes: Partial<typeof attribution>): void =>
    edit({ attribution: { ...attribution, ...changes } });
  return (
    <>
      <Section title="A row for each">
        <PropertiesEditor what="dimension" offersSegments least={1} event={event} value={by} onChange={editRows} />
      </Section>
      <Role of="impression" value={impression} isNeeded={!click} onChange={(next) => edit({ impression: next })} />
      <Role of="open" value={open} onChange={(next) => edit({ open: next })} />
      <Role of="click" value={click} isNeeded={!impression} onChange={(next) => edit({ click: next })} />
      <Role
        of="conversion"
        value={conversion}
        onChange={(next) => edit({ conversion: next, revenue: next && revenue })}
      >
        <div className="control-row">
          <span className="muted small">Revenue</span>
          <PropertyChip
            label="Revenue"
            event={conversion?.event}
            value={revenue}
            onPick={(next) => edit({ revenue: next })}
          />
          {revenue && (
            <IconButton
              icon={X}
              label={`Remove ${dimensionLabel(revenue)}`}
              onPress={() => edit({ revenue: undefined })}
            />
          )}
        </div>
      </Role>
      <Cost question={question} edit={edit} />
      <FiltersSection question={question} edit={edit} event={event} />
      <SegmentsSection display={display} edit={change} />
      <MoreOptions isInUse={attribution.model !== "lastTouch" || usesTimeFields(question)}>
        <Select
          label="Credit a conversion to"
          options={MODELS}
          value={attribution.model}
          onChange={(model) => attribute({ model })}
        />
        <DurationField
          label="A click counts for"
          path="attribution.window"
          value={attribution.window}
          onChange={(window) => attribute({ window })}
        />
        <DurationField
          label="An impression counts for"
          path="attribution.viewWindow"
          value={attribution.viewWindow}
          onChange={(viewWindow) => attribute({ viewWindow })}
        />
        <LimitField label="Rows to show" question={question} edit={edit} />
        <TimeFields question={question} edit={edit} />
      </MoreOptions>
    </>
  );
}

interface RoleProps {
  readonly of: CampaignRole;
  readonly value: SelectorQuery | undefined;
  readonly isNeeded?: boolean;
  readonly children?: ReactNode;
  onChange(value: SelectorQuery | undefined): void;
}

function Role({ of, value, isNeeded, onChange, children }: RoleProps): ReactNode {
  if (!value) return <AddSelector onAdd={onChange}>{`Add ${of}`}</AddSelector>;
  const remove = { label: "Remove", icon: Trash2, onAction: () => onChange(undefined) };
  return (
    <Section title={NAMES[of]}>
      <SelectorEditor name={`${NAMES[of]} event`} value={value} onChange={onChange} entries={[!isNeeded && remove]}>
        {children}
      </SelectorEditor>
    </Section>
  );
}

/** A cost needs an event and a property. The event is kept here, out of the question, until both are chosen. */
function Cost({ question: { cost }, edit }: Props): ReactNode {
  const [waiting, setWaiting] = useState<SelectorQuery>();
  const selector = cost ?? waiting;
  function settle(next: SelectorQuery | undefined, property: Dimension | undefined): void {
    setWaiting(property ? undefined : next);
    edit({ cost: next && property && { ...next, property } });
  }
  return (
    <Role of="cost" value={selector} onChange={(next) => settle(next, cost?.property)}>
      <div className="control-row">
        <span className="muted small">Amount</span>
        <PropertyChip
          label="Amount"
          event={selector?.event}
          value={cost?.property}
          onPick={(property) => settle(selector, property)}
        />
      </div>
      {!cost && <p className="muted small">Choose the property that holds the amount.</p>}
    </Role>
  );
}
