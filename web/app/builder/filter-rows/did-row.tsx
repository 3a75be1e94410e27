import { ListFilter } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import type { DidFilter, Filter, SelectorQuery } from "../../../../src/query/expr/schema.ts";
import { optionsOf, Select } from "../../forms/fields.tsx";
import { DecimalField } from "../../forms/value-fields.tsx";
import { IconButton } from "../../kit/button.tsx";
import { type EditorProps, Setting } from "../controls.tsx";
import { EventChip } from "../event-picker.tsx";
import { PropertyChip } from "../property-picker.tsx";
import { DidPeriod } from "./did-period.tsx";
import { finished, type Place, type RowProps } from "./drafts.ts";
import { FilterPicker } from "./filter-picker.tsx";

/** Draws a selector's filters. It is passed in, as those may hold this row again. */
type Rows = ComponentType<EditorProps<Filter[]> & { place: Place }>;

const NO_AMOUNT = { measure: undefined, property: undefined, atLeast: undefined, atMost: undefined };
const MEASURES = { count: "times", days: "different days", sum: "in total of" };
const BOUNDS = { atLeast: "at least", atMost: "at most", exactly: "exactly", between: "between" };
const ANY_NUMBER = { accepts: () => true, says: "A number." };

/** Reads as a sentence: did, which events, how much, and when. */
export function DidRow({ place, head, Rows, value: draft, onChange }: RowProps<DidFilter> & { Rows: Rows }): ReactNode {
  const { did, after, measure, atLeast, atMost } = draft;
  const change = (changes: Partial<DidFilter>): void => onChange({ ...draft, ...changes });
  const isNever = measure !== "sum" && atMost === 0 && atLeast === undefined;
  const placeOf = ({ event }: SelectorQuery): Place => ({
    event: event || undefined,
    inDefinition: place.inDefinition,
  });
  const limitsOf = (selector: SelectorQuery, edit: (next: SelectorQuery) => void): ReactNode => (
    <>
      {selector.first && <Setting label="First time only" onRemove={() => edit({ ...selector, first: undefined })} />}
      <Rows place={placeOf(selector)} value={selector.filters} onChange={(filters) => edit({ ...selector, filters })} />
    </>
  );
  const problem = problemIn(draft);
  return (
    <>
      {head(
        <>
          <Select
            label="Did or did not"
            hidesLabel
            options={optionsOf({ did: "did", never: "did not" })}
            value={isNever ? "never" : "did"}
            onChange={(next) => change({ ...NO_AMOUNT, ...(next === "never" && { atMost: 0 }) })}
          />
          <EventChip label="Event done" value={did.event} onChange={(event) => change({ did: { ...did, event } })} />
        </>,
      )}
      {limitsOf(did, (next) => change({ did: next }))}
      {!isNever && <Amount value={draft} onChange={onChange} />}
      <DidPeriod inDefinition={place.inDefinition} value={draft} onChange={onChange}>
        {after && (
          <>
            <EventChip
              label="Starting event"
              value={after.event}
              onChange={(event) => change({ after: { ...after, event } })}
            />
            <FilterPicker
              place={placeOf(after)}
              trigger={<IconButton icon={ListFilter} label="Filter the starting event" />}
              onPick={(filter) => change({ after: { ...after, filters: [...after.filters, filter] } })}
            />
          </>
        )}
      </DidPeriod>
      {after && limitsOf(after, (next) => change({ after: next }))}
      {problem && <p className="field-error small">{problem}, so the filter is off.</p>}
    </>
  );
}

function problemIn(draft: DidFilter): string | undefined {
  if (draft.did.event === "" || finished([draft]).length > 0) return undefined;
  if ((draft.atLeast as number) > (draft.atMost as number)) return "The first number is over the second";
  if (draft.measure === "sum" && !draft.property) return "There is no property to add up";
  return draft.from && draft.to ? "The first day is after the last" : "The period is not complete";
}

function Amount({ value: draft, onChange }: EditorProps<DidFilter>): ReactNode {
  const { measure = "count", atLeast, atMost } = draft;
  // Or "between 1 and 10" would turn into "exactly 1" while the 10 is typed.
  const [wantsBetween, setWantsBetween] = useState(atLeast !== atMost);
  const both = wantsBetween || atLeast !== atMost ? "between" : "exactly";
  const bounds = atMost === undefined ? "atLeast" : atLeast === undefined ? "atMost" : both;
  const amount = atLeast ?? atMost ?? 1;
  const bound = (kind: keyof typeof BOUNDS, number: number, most = number): void =>
    onChange({
      ...draft,
      atLeast: kind === "atMost" ? undefined : number,
      atMost: kind === "atLeast" ? undefined : most,
    });
  const numberField = (label: string, value: number | undefined, edit: (next: number) => void): ReactNode => (
    <div className="amount">
      <DecimalField label={label} hidesLabel rule={ANY_NUMBER} value={value} onChange={edit} />
    </div>
  );
  return (
    <div className="sentence">
      <Select
        label="Bound"
        hidesLabel
        options={optionsOf(BOUNDS)}
        value={bounds}
        onChange={(next) => {
          setWantsBetween(next === "between");
          bound(next, amount, next === "between" ? amount + 1 : amount);
        }}
      />
      {numberField("Amount", amount, (next) => bound(bounds, next, bounds === "between" ? atMost : next))}
      {bounds === "between" && <span>and</span>}
      {bounds === "between" && numberField("Greatest amount", atMost, (next) => bound(bounds, amount, next))}
      <Select
        label="What to count"
        hidesLabel
        options={optionsOf({
          ...MEASURES,
          ...(amount === 1 && bounds !== "between" && { count: "time", days: "day" }),
        })}
        value={measure}
        onChange={(next) => onChange({ ...draft, measure: next === "count" ? undefined : next, property: undefined })}
      />
      {measure === "sum" && (
        <PropertyChip
          label="Property to add up"
          event={draft.did.event || undefined}
          value={draft.property}
          onPick={(property) => onChange({ ...draft, property })}
        />
      )}
    </div>
  );
}
