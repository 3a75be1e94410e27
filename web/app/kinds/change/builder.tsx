import { type ReactNode, useState } from "react";
import { daysBetween } from "../../../../src/model/calendar.ts";
import type { ChangeAnswer } from "../../../../src/query/kinds/change/result.ts";
import type { ChangeQuery } from "../../../../src/query/kinds/change/schema.ts";
import { QUESTION_LIMITS } from "../../../../src/query/limits.ts";
import { type BuilderProps, Section } from "../../builder/controls.tsx";
import { CustomDates } from "../../builder/date-controls.tsx";
import { PropertiesEditor } from "../../builder/property-picker.tsx";
import { Select } from "../../forms/fields.tsx";
import { Button } from "../../kit/button.tsx";
import { shifted } from "./questions.ts";

/** `answer` is the latest that came. It has the dates and the properties that the question leaves open. */
type Props = BuilderProps<ChangeQuery> & { readonly answer: ChangeAnswer | undefined };

const SHIFTS = [
  { days: 7, label: "A week before" },
  { days: 28, label: "4 weeks before" },
  { days: 364, label: "52 weeks before" },
];
const OTHER = "Other dates";

export function ChangeBuilder({ question, edit, answer }: Props): ReactNode {
  const { of, properties } = question;
  return (
    <>
      {answer && <AgainstField {...{ question, edit }} periods={answer.periods} />}
      <Section title="Look for causes in">
        <PropertiesEditor
          what="property"
          offersSegments
          least={1}
          most={QUESTION_LIMITS.changeProperties}
          event={(of.kind === "trend" ? of.metrics : of.steps)[0].event}
          value={properties ?? answer?.breakdowns.map(({ dimension }) => dimension) ?? []}
          onChange={(next) => edit({ properties: next })}
        />
        {properties && <Button onPress={() => edit({ properties: undefined })}>Use the usual properties</Button>}
      </Section>
    </>
  );
}

function AgainstField({
  question: { against },
  edit,
  periods: { before, after },
}: BuilderProps<ChangeQuery> & Pick<ChangeAnswer, "periods">): ReactNode {
  const [wantsOther, setWantsOther] = useState(false);
  const choices = [
    { label: "The period before", dates: undefined },
    ...SHIFTS.filter(({ days }) => days > daysBetween(after.from, after.to)).map(({ days, label }) => ({
      label,
      dates: shifted(after, days),
    })),
  ];
  const matching = choices.find(({ dates }) => dates?.from === against?.from && dates?.to === against?.to);
  const chosen = (!wantsOther && matching?.label) || OTHER;

  function choose(label: string): void {
    setWantsOther(label === OTHER);
    const choice = choices.find((one) => one.label === label);
    if (choice) edit({ against: choice.dates });
  }

  const { from, to } = against ?? before;
  return (
    <Section title="Compare with">
      <Select
        label="Compare with"
        hidesLabel
        options={[...choices.map(({ label }) => label), OTHER].map((label) => ({ value: label, label }))}
        value={chosen}
        onChange={choose}
      />
      {chosen === OTHER && (
        <CustomDates
          key={from + to}
          className="stack tight"
          value={{ from, to }}
          onChange={(dates) => edit({ against: dates })}
        />
      )}
    </Section>
  );
}
