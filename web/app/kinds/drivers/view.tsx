import { BookmarkPlus, FlaskConical, Hourglass, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { LIMITS } from "../../../../src/model/limits.ts";
import { questionPath } from "../../../../src/query/dashboard-paths.ts";
import { datesOfData } from "../../../../src/query/date-ranges.ts";
import { DEFINITION_LIMITS } from "../../../../src/query/definitions/schema.ts";
import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import type { Driver, DriversAnswer } from "../../../../src/query/kinds/drivers/result.ts";
import type { DriversQuery } from "../../../../src/query/kinds/drivers/schema.ts";
import { driverSegment } from "../../../../src/query/kinds/drivers/segment.ts";
import { driverLabel, driverSentence, NO_PROOF } from "../../../../src/query/kinds/drivers/sentence.ts";
import { Lead, SetApart } from "../../answers/findings.tsx";
import { useProject } from "../../api/project.ts";
import { useCounted } from "../../api/units.ts";
import { useVocabulary } from "../../api/vocabulary.ts";
import { Button } from "../../kit/button.tsx";
import { type MenuEntry, useDialog } from "../../kit/overlays.tsx";
import { Empty } from "../../kit/states.tsx";
import { durationLabel, formatNumber, formatPeople, formatPercent, shareOf } from "../../lib/format.ts";
import { navigate, useHref } from "../../lib/location.ts";
import { NewSegmentDialog } from "../../people/new-segment-dialog.tsx";
import { datesFor, experimentFor, periodsFor } from "./questions.ts";
import { Counts, DriversTable, formatInterval } from "./table.tsx";

interface DriversViewProps {
  readonly answer: DriversAnswer;
  edit(changes: Partial<DriversQuery>): void;
}

export function DriversView({ answer, edit }: DriversViewProps): ReactNode {
  const { query, people, reached, pending, drivers } = answer;
  const counted = useCounted();
  const [dialog, actionsOf] = useActions(answer);
  if (people === 0) return <NobodyCounts answer={answer} edit={edit} />;
  const [clear, unclear] = [true, false].map((wanted) => drivers.filter(({ significant }) => significant === wanted));
  const top = clear.at(0);
  return (
    <>
      {top ? (
        <Lead sentence={driverSentence(query, top, counted.plural)}>
          {formatPercent(shareOf(top.with.reached, top.with.people))} of them did, against{" "}
          {formatPercent(shareOf(top.without.reached, top.without.people))} of the others. The 95% interval is{" "}
          {formatInterval(top)} times as likely. {NO_PROOF}
        </Lead>
      ) : (
        <Lead sentence={`Nothing that they did early clearly goes with ${selectorLabel(query.goal)} later.`}>
          {reached === 0 || reached === people
            ? `${reached === 0 ? "None" : "All"} of them reached the goal, so there is nothing to compare. Try another goal, or other periods.`
            : `No difference is larger than chance would give. Try more dates, so that more ${counted.plural} count, or add properties.`}
        </Lead>
      )}
      {top && (
        <>
          <div className="row">
            {actionsOf(top).map(({ label, icon, onAction }) => (
              <Button key={label} icon={icon} onPress={onAction}>
                {label}
              </Button>
            ))}
          </div>
          <DriversTable label="Drivers" drivers={clear} {...{ answer, actionsOf }} />
        </>
      )}
      <SetApart count={unclear.length}>
        <DriversTable label="Could be chance" drivers={unclear} {...{ answer, actionsOf }} />
      </SetApart>
      <p className="muted small">
        In all, <Counts answer={answer} /> {counted.plural} reached the goal.
        {pending > 0 &&
          ` Another ${formatNumber(pending)} started less than ${durationLabel(query.window)} ago, and do not count yet.`}
      </p>
      {dialog}
    </>
  );
}

function useActions(answer: DriversAnswer): [dialog: ReactNode, actionsOf: (driver: Driver) => MenuEntry[]] {
  const { query } = answer;
  const [{ can, sessionTimeout }, href, { plural }] = [useProject(), useHref(), useCounted()];
  const [dialog, open] = useDialog();

  function save(driver: Driver): void {
    const { filters, unit } = driverSegment(query, driver);
    const sentence = driverSentence(query, driver, plural);
    const when = "event" in driver ? `in the first ${durationLabel(query.observe)}` : "at the start";
    open((close) => (
      <NewSegmentDialog
        title="Save as segment"
        suggestedName={`${driverLabel(driver)} ${when}`.slice(0, LIMITS.nameLength)}
        description={sentence.slice(0, DEFINITION_LIMITS.descriptionLength)}
        filter={filters[0]}
        unit={unit}
        onClose={close}
      >
        <p className="muted">
          {"did" in filters[0]
            ? `It also takes in ${plural} that start on other dates and do the same.`
            : "The segment keeps these dates."}
        </p>
      </NewSegmentDialog>
    ));
  }

  const actionsOf = (driver: Driver): MenuEntry[] => {
    const plan = experimentFor(answer, driver, sessionTimeout);
    return [
      can("analyst") && { label: "Save as segment", icon: BookmarkPlus, onAction: () => save(driver) },
      plan && { label: "Plan an experiment", icon: FlaskConical, onAction: () => navigate(href(questionPath(plan))) },
    ].filter((entry) => !!entry);
  };
  return [dialog, actionsOf];
}

function NobodyCounts({ answer: { query, pending }, edit }: DriversViewProps): ReactNode {
  const counted = useCounted();
  const all = datesOfData(useVocabulary().data ?? { events: [] }, query.timezone);
  if (pending === 0) {
    return (
      <Empty icon={SearchX} title={`${counted.nobody} counts`}>
        Only {counted.plural} {counted.who} did {selectorLabel(query.start)} for the first time ever on these dates
        count{query.leaveOutEarly && ", less those who reached the goal early"}. Try other dates, or fewer filters.
      </Empty>
    );
  }
  const periods = periodsFor(all);
  const { from } = datesFor(query, periods.window, all);
  const helps = periods.window !== query.window || from !== query.from;
  return (
    <Empty
      icon={Hourglass}
      title={`${counted.nobody} started long enough ago`}
      action={
        helps && (
          <Button onPress={() => edit({ ...periods, from, to: query.to, last: undefined })}>
            Fit the periods and dates to the data
          </Button>
        )
      }
    >
      {formatPeople(pending, counted)} started on these dates, less than {durationLabel(query.window)} ago, and may yet
      reach the goal. Allow less time for the goal, or begin the dates earlier.
    </Empty>
  );
}
