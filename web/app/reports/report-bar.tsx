import type { ReactNode } from "react";
import type { Report } from "../../../src/query/report.ts";
import { dateChoiceOf, withDates } from "../../../src/query/report-questions.ts";
import type { Edit } from "../answers/view.ts";
import { useProject } from "../api/project.ts";
import type { EditorProps } from "../builder/controls.tsx";
import { BUCKET_SIZES, RangePicker, useDatesOf, ZonePicker } from "../builder/date-controls.tsx";
import { Checkbox, Select } from "../forms/fields.tsx";
import { kindOf } from "../kinds/table.ts";
import { withEdit } from "./settings.ts";

/** A report's dates, buckets, zone and comparison. */
export function ReportBar({ value: report, onChange }: EditorProps<Report>): ReactNode {
  const { question, display } = report;
  const projectZone = useProject().timezone;
  const timezone = question.timezone ?? projectZone;
  const datesOf = useDatesOf(timezone);
  const { buckets } = kindOf(question.kind);
  const size = buckets?.sizeOf(question);
  const apply = (edit: Edit): void => onChange(withEdit(report, edit));
  return (
    <div className="row">
      <RangePicker
        timezone={timezone}
        value={dateChoiceOf(report)}
        onChange={(span) => onChange(withDates(report, span, datesOf))}
      />
      {buckets && size && (
        <Select
          label="Interval"
          hidesLabel
          options={BUCKET_SIZES.filter(({ value }) => buckets.sizes.includes(value))}
          value={size}
          onChange={(next) => apply({ question: buckets.withSize(next, question) })}
        />
      )}
      <ZonePicker value={question.timezone} onChange={(zone) => apply({ question: { timezone: zone } })} />
      {(display.range || (question.from && question.to)) && (
        <Checkbox
          label={
            <span title="Compare with the period before">
              Compare<span className="visually-hidden"> with the period before</span>
            </span>
          }
          value={display.compare ?? false}
          onChange={(compare) => apply({ display: { compare: compare || undefined } })}
        />
      )}
    </div>
  );
}
