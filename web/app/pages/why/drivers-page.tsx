import type { ReactNode } from "react";
import * as z from "zod";
import { questionPath } from "../../../../src/query/dashboard-paths.ts";
import { datesOfData } from "../../../../src/query/date-ranges.ts";
import { selectorLabel } from "../../../../src/query/expr/labels.ts";
import { driversRows } from "../../../../src/query/kinds/drivers/rows.ts";
import { type DriversQuery, driversSchema } from "../../../../src/query/kinds/drivers/schema.ts";
import { withFilterMoved } from "../../../../src/query/warning.ts";
import { LeftOutNote } from "../../answers/notes.tsx";
import { AnswerFooter, shareEntriesFor } from "../../answers/share.tsx";
import { Warnings } from "../../answers/warnings.tsx";
import { useAnswer } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { CountedBy } from "../../api/units.ts";
import { useNames } from "../../api/vocabulary.ts";
import type { EditorProps } from "../../builder/controls.tsx";
import { DatesBar } from "../../builder/date-controls.tsx";
import { BuilderLayout } from "../../builder/layout.tsx";
import { UnreadableAddress } from "../../builder/unreadable-address.tsx";
import { FieldErrors } from "../../forms/field-errors.tsx";
import { DriversBuilder } from "../../kinds/drivers/builder.tsx";
import { periodsFor } from "../../kinds/drivers/questions.ts";
import { DriversView } from "../../kinds/drivers/view.tsx";
import { likelyEvents } from "../../kinds/experiment/first-question.ts";
import { Page } from "../../kit/layout.tsx";
import { Loaded } from "../../kit/states.tsx";
import { useAddressState } from "../../lib/address-state.ts";
import { formatDates } from "../../lib/dates.ts";
import { joinWithDots } from "../../lib/format.ts";
import { useHref, useRedirect } from "../../lib/location.ts";
import { CutHistory } from "../../people/cut-history.tsx";

/** Periods that do not fit are left to the server, whose error shows beside the field. Else the builder would go. */
const addressSchema = z.strictObject(driversSchema.shape);

const SAID_BY_VIEW = ["window_open", "all_early"];

/** It opens from a funnel or a retention table. The address is its only state. */
export function DriversPage(): ReactNode {
  const [asked, ask] = useAddressState<DriversQuery>(addressSchema);
  return (
    <Page title="Drivers" subtitle="Which early behaviour goes with a later result">
      {asked instanceof Error ? (
        <UnreadableAddress error={asked} />
      ) : asked ? (
        <DriversEditor value={asked} onChange={ask} />
      ) : (
        <FirstQuestion />
      )}
    </Page>
  );
}

/** For an address that has no question: goes on to a likely one. */
function FirstQuestion(): ReactNode {
  const [names, href, { timezone }] = [useNames(), useHref(), useProject()];
  const likely = names.data && likelyEvents(names.data);
  const periods = names.data && periodsFor(datesOfData(names.data, timezone));
  const question = {
    kind: "drivers" as const,
    start: { event: likely?.entries[0] },
    goal: { event: likely?.goals[0] },
  };
  useRedirect(periods && href(questionPath({ ...question, ...periods })));
  return <Loaded query={names}>{() => null}</Loaded>;
}

function DriversEditor({ value: question, onChange }: EditorProps<DriversQuery>): ReactNode {
  const answer = useAnswer(question, { keepsLast: true });
  const edit = (changes: Partial<DriversQuery>): void => onChange({ ...question, ...changes });
  const { data, isPlaceholderData: isStale } = answer;
  const { from = "", to = "", timezone } = data?.query ?? {};
  return (
    <BuilderLayout
      summary={`From ${selectorLabel(question.start)} to ${selectorLabel(question.goal)}`}
      builder={
        <FieldErrors error={answer.error}>
          <CountedBy unit={question.unit}>
            <DriversBuilder question={question} edit={edit} />
          </CountedBy>
        </FieldErrors>
      }
    >
      <section className="card stack" aria-label="Answer">
        <div className="answer-bar">
          <DatesBar question={question} edit={edit} />
        </div>
        <Loaded query={answer} height="25rem">
          {(shown) => (
            <CountedBy unit={shown.query.unit}>
              <Warnings
                answer={{ ...shown, warnings: shown.warnings.filter(({ code }) => !SAID_BY_VIEW.includes(code)) }}
                onMoveFilter={isStale ? undefined : (move) => onChange(withFilterMoved(question, move))}
              />
              <CutHistory answers={[shown]} shown={shown} />
              <DriversView answer={shown} edit={edit} />
              <LeftOutNote answer={shown} />
            </CountedBy>
          )}
        </Loaded>
        {data && (
          <AnswerFooter
            entries={shareEntriesFor(`drivers-${from}-${to}`, () => driversRows(data), data.query)}
            isStale={isStale}
          >
            {joinWithDots(`Started ${formatDates(from, to)}`, timezone)}
          </AnswerFooter>
        )}
      </section>
    </BuilderLayout>
  );
}
