import type { ReactNode } from "react";
import type { Column } from "../../../../src/query/kinds/trend/formats.ts";
import { formulaOf, type TrendQuery } from "../../../../src/query/kinds/trend/schema.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import type { Display } from "../../../../src/query/report.ts";
import { CommonSections, TimeFields, usesTimeFields } from "../../builder/common-fields.tsx";
import { AddButton, type BuilderProps, MoreOptions, Section } from "../../builder/controls.tsx";
import { SegmentsSection } from "../../builder/segments-section.tsx";
import { AddSelector } from "../../builder/selector.tsx";
import { useList } from "../../builder/use-list.ts";
import { Checkbox } from "../../forms/fields.tsx";
import { OptionalCountField } from "../../forms/value-fields.tsx";
import { formatControls } from "./format-setting.tsx";
import { FormulaEditor, MetricEditor, withText } from "./metric-editor.tsx";
import { LETTER, letterOf, metricOf } from "./rows.ts";
import { rearranged } from "./series-choices.ts";

export function TrendBuilder({ question, display, edit }: BuilderProps<TrendQuery> & { display: Display }): ReactNode {
  const { metrics, formulas, rolling, cumulative = false, approximate } = question;
  const most = QUESTION_LIMITS.metrics;
  const items = useList(metrics.length, { most }, rearrange);

  /** Formulas get their metrics' new letters. One that uses a removed metric is removed too. */
  function rearrange(order: number[], keptFormulas = [...formulas.keys()]): void {
    const texts = formulas.map(formulaOf);
    const kept = keptFormulas.filter((i) =>
      (texts[i].match(LETTER) ?? []).every((letter) => order.includes(metricOf(letter))),
    );
    const relettered = (text: string): string =>
      text.replace(LETTER, (letter) => letterOf(order.indexOf(metricOf(letter))));
    const places = { metric: order, formula: kept };
    edit(
      {
        metrics: order.map((old) => metrics[old]),
        formulas: kept.map((i) => withText(formulas[i], relettered(texts[i]))),
      },
      { series: rearranged(display.series, places), formats: rearranged(display.formats, places) },
    );
  }

  /** Another breakdown has other series, so the choice of which to draw is dropped. */
  const editCommon = (changes: Partial<TrendQuery>): void => edit(changes, changes.breakdown && { series: undefined });
  const formatOf = (column: Column): ReturnType<typeof formatControls> =>
    formatControls(column, { value: display.formats, onChange: (formats) => edit({}, { formats }) });

  return (
    <>
      <Section title="Metrics">
        {metrics.map((metric, index) => (
          <MetricEditor
            key={items[index].key}
            letter={letterOf(index)}
            entries={items[index].entries}
            format={formatOf({ of: "metric", index })}
            value={metric}
            onChange={(next) => edit({ metrics: metrics.with(index, next), ...(next.rolling && { interval: "day" }) })}
          />
        ))}
        {formulas.map((formula, index) => (
          <FormulaEditor
            key={String(index)}
            place={index + 1}
            metrics={metrics.length}
            format={formatOf({ of: "formula", index })}
            value={formula}
            onChange={(next) => edit({ formulas: formulas.with(index, next) })}
            onRemove={() => rearrange([...metrics.keys()], [...formulas.keys()].toSpliced(index, 1))}
          />
        ))}
        <div className="row">
          {metrics.length < most && (
            <AddSelector onAdd={(selector) => edit({ metrics: [...metrics, { ...selector, measure: "count" }] })}>
              Add metric
            </AddSelector>
          )}
          {formulas.length < most && (
            <AddButton onPress={() => edit({ formulas: [...formulas, metrics.length > 1 ? "B / A" : "A"] })}>
              Add formula
            </AddButton>
          )}
        </div>
      </Section>
      <CommonSections question={question} edit={editCommon} event={metrics[0].event} offersEach />
      <SegmentsSection display={display} edit={edit} />
      <MoreOptions isInUse={cumulative || approximate || rolling !== undefined || usesTimeFields(question)}>
        <OptionalCountField
          label="Rolling window in days"
          path="rolling"
          hint="With 28, each day's value covers that day and the 27 before it."
          placeholder="Off"
          min={1}
          max={QUESTION_LIMITS.rollingDays}
          value={rolling}
          onChange={(days) => edit({ rolling: days, ...(days && { interval: "day", cumulative: undefined }) })}
        />
        <Checkbox
          label="Cumulative, from the first day on"
          value={cumulative}
          onChange={(next) => edit(next ? { cumulative: true, rolling: undefined } : { cumulative: undefined })}
        />
        <Checkbox
          label="Estimate unique counts, where a rollup makes that faster"
          value={approximate}
          onChange={(next) => edit({ approximate: next })}
        />
        <TimeFields question={question} edit={edit} />
      </MoreOptions>
    </>
  );
}
