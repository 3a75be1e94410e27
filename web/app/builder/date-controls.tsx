import "./date-controls.css";
import { Calendar, Check, Globe } from "lucide-react";
import { type ReactNode, useState } from "react";
import {
  type DateChoice,
  type Dates,
  datesOfChoice,
  type Preset,
  presetDates,
} from "../../../src/query/date-ranges.ts";
import type { GivenTimeframe } from "../../../src/query/timeframe.ts";
import { useProject } from "../api/project.ts";
import { useVocabulary } from "../api/vocabulary.ts";
import { optionsOf, TextField } from "../forms/fields.tsx";
import { FilteredList } from "../forms/search-list.tsx";
import { Button } from "../kit/button.tsx";
import { Flyout } from "../kit/overlays.tsx";
import { PRESET_LABELS } from "../lib/date-ranges.ts";
import { formatDates } from "../lib/dates.ts";
import { durationLabel } from "../lib/format.ts";
import { allZones, browserZone, currentZoneName, formerZoneName, zoneLabel } from "../lib/zones.ts";
import type { BuilderProps, EditorProps } from "./controls.tsx";

export const BUCKET_SIZES = optionsOf({
  hour: "By hour",
  day: "By day",
  week: "By week",
  month: "By month",
  quarter: "By quarter",
  year: "By year",
});

/** Gives the dates that a choice stands for today. */
export function useDatesOf(timezone: string): (span: DateChoice) => Dates {
  const data = useVocabulary().data ?? { events: [] };
  return (choice) => datesOfChoice(choice, data, timezone);
}

interface RangePickerProps extends EditorProps<DateChoice> {
  readonly timezone: string;
  /** Offers to choose no dates at all. */
  readonly unset?: { readonly label: string; readonly isChosen: boolean; onChoose(): void };
}

export function RangePicker({ value, onChange, timezone, unset }: RangePickerProps): ReactNode {
  const dates = useDatesOf(timezone)(value);
  const isCustom = !value.range && (value.from ?? value.to) !== undefined;
  const moving = value.range ? PRESET_LABELS[value.range] : value.last && `Last ${durationLabel(value.last)}`;
  const chosen = isCustom ? formatDates(dates.from, dates.to) : (moving ?? "All time");
  const label = unset?.isChosen ? unset.label : chosen;
  const presets = [...Object.entries(PRESET_LABELS), [undefined, "All time"]] as [Preset | undefined, string][];
  return (
    <Flyout
      label="Choose dates"
      trigger={
        <Button icon={Calendar} aria-label={`Dates: ${label}`}>
          {label}
        </Button>
      }
    >
      {(close) => {
        const choose = ({ range, from, to }: DateChoice): void => {
          close();
          onChange({ range, from, to });
        };
        const choice = (name: string, onClick: () => void): ReactNode => (
          <button key={name} type="button" className="choice" aria-current={name === label} onClick={onClick}>
            {name}
            {name === label && <Check />}
          </button>
        );
        const clear = (): void => {
          close();
          unset?.onChoose();
        };
        return (
          <div className="range-picker">
            <div className="choices">
              {presets.map(([range, name]) => choice(name, () => choose({ range })))}
              {unset && choice(unset.label, clear)}
            </div>
            <CustomDates value={dates} onChange={choose} />
          </div>
        );
      }}
    </Flyout>
  );
}

export function CustomDates({ value, onChange, className }: EditorProps<Dates> & { className?: string }): ReactNode {
  const [from, setFrom] = useState(value.from);
  const [to, setTo] = useState(value.to);
  return (
    <form
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        onChange({ from, to });
      }}
    >
      <TextField label="From" type="date" required min="1000-01-01" max={to} value={from} onChange={setFrom} />
      <TextField label="To" type="date" required min={from} max="9999-12-30" value={to} onChange={setTo} />
      <Button type="submit">Apply dates</Button>
    </form>
  );
}

/** Left out, the zone is the project's. */
export function ZonePicker({ value, onChange }: EditorProps<string | undefined>): ReactNode {
  const projectZone = currentZoneName(useProject().timezone);
  const ownZone = browserZone();
  const current = currentZoneName(value ?? projectZone);
  const zones = [...new Set([projectZone, ownZone, current, ...allZones()])];
  return (
    <Flyout
      label="Choose a time zone"
      trigger={
        <Button icon={Globe} aria-label={`Time zone: ${current}`}>
          <span className="clipped">{zoneLabel(current)}</span>
        </Button>
      }
    >
      {(close) => (
        <FilteredList
          label="Search time zones"
          suggestions={zones.map((zone) => ({
            id: zone,
            label: zoneLabel(zone),
            aliases: [zone, formerZoneName(zone) ?? []].flat(),
            note: zone === projectZone ? "the project's" : zone === ownZone ? "yours" : undefined,
            isChosen: zone === current,
            onPick() {
              close();
              onChange(zone === projectZone ? undefined : zone);
            },
          }))}
        />
      )}
    </Flyout>
  );
}

/** Dates and a zone, for a question that is no report. A preset is turned into fixed dates, as a test's are. */
export function DatesBar({
  question,
  edit,
  children,
}: BuilderProps<GivenTimeframe> & { children?: ReactNode }): ReactNode {
  const projectZone = useProject().timezone;
  const { from, to, last, timezone = projectZone } = question;
  return (
    <div className="row">
      <RangePicker
        timezone={timezone}
        value={{ from, to, last }}
        onChange={({ range, ...dates }) => edit({ ...(range ? presetDates(range, timezone) : dates), last: undefined })}
      />
      {children}
      <ZonePicker value={question.timezone} onChange={(zone) => edit({ timezone: zone })} />
    </div>
  );
}
