import { Sprout } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { validate } from "../../../../src/model/validation.ts";
import { type Report, reportSchema } from "../../../../src/query/report.ts";
import { dateChoiceOf, withDates } from "../../../../src/query/report-questions.ts";
import { withFilterMoved } from "../../../../src/query/warning.ts";
import { datesLine } from "../../answers/notes.tsx";
import { AnswerFooter } from "../../answers/share.tsx";
import type { Edit } from "../../answers/view.ts";
import { useProject } from "../../api/project.ts";
import { CountedBy, useNouns } from "../../api/units.ts";
import { useNames, useVocabulary } from "../../api/vocabulary.ts";
import { CountBy } from "../../builder/count-by.tsx";
import { useDatesOf } from "../../builder/date-controls.tsx";
import { BuilderLayout } from "../../builder/layout.tsx";
import { UnreadableAddress } from "../../builder/unreadable-address.tsx";
import { FieldErrors } from "../../forms/field-errors.tsx";
import { optionsOf, RadioButtons } from "../../forms/fields.tsx";
import type { KindName } from "../../kinds/report-kind.ts";
import { kindOf } from "../../kinds/table.ts";
import { Button, LinkButton } from "../../kit/button.tsx";
import { Page } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { toast } from "../../kit/toasts.tsx";
import { startingRange } from "../../lib/date-ranges.ts";
import { explain } from "../../lib/error-wording.ts";
import { editAddress, useHref, useLocation, useRedirect } from "../../lib/location.ts";
import { AnswerPanel } from "../../reports/answer-panel.tsx";
import { useAnswers, useFollowUps, useShareEntries } from "../../reports/hooks.ts";
import { ReportBar } from "../../reports/report-bar.tsx";
import {
  isSameReport,
  reportIn,
  type SavedRevision,
  savedRevisionIn,
  useReportHref,
} from "../../reports/report-href.ts";
import { chartOf, withChart, withEdit } from "../../reports/settings.ts";
import { useSavedState } from "../../saved/hooks.ts";
import { OutdatedNotice, SavedLine } from "../../saved/notes.tsx";
import { SaveControls } from "../../saved/save-controls.tsx";
import { useSegmentEntries } from "./segment-entries.ts";

/** A kind's builder beside its answer. The address is its only state. */
export function ReportPage({ kind }: { kind: KindName }): ReactNode {
  const { params } = useLocation();
  const report = useMemo(() => reportIn(kind, params), [kind, params]);
  if (report === null) return <FreshReport kind={kind} />;
  if (!(report instanceof Error)) return <ReportEditor report={report} origin={savedRevisionIn(params)} />;
  return (
    <Page title={kindOf(kind).title}>
      <UnreadableAddress error={report} />
    </Page>
  );
}

/** For an address that has no question: goes on to the kind's first report. */
function FreshReport({ kind }: { kind: KindName }): ReactNode {
  const known = useNames();
  const stored = useVocabulary().data;
  const { timezone } = useProject();
  const reportHref = useReportHref();
  const { title, firstReport } = kindOf(kind);
  const vocabulary = stored?.events.length ? known.data : undefined;
  const first = stored && vocabulary && firstReport({ vocabulary, ...startingRange(stored, timezone) });
  const href = first && reportHref(reportSchema.parse({ question: first.question, display: first.display }));
  useRedirect(!first?.Fallback && href);
  return (
    <Page title={title}>
      <Loaded query={known} height="28rem">
        {() => (href ? first.Fallback && <first.Fallback href={href} /> : <NoEvents />)}
      </Loaded>
    </Page>
  );
}

function NoEvents(): ReactNode {
  const { can } = useProject();
  const href = useHref();
  return (
    <Empty
      icon={Sprout}
      title="No events yet"
      action={
        can("admin") && (
          <LinkButton tone="primary" href={href("start")}>
            Add data
          </LinkButton>
        )
      }
    >
      Questions need events to count. Drop a file, connect an SDK or open the demo.
    </Empty>
  );
}

function ReportEditor({ report, origin }: { report: Report; origin: SavedRevision | undefined }): ReactNode {
  const { question, display } = report;
  const { title, charts, Builder, nameOf } = kindOf(question.kind);
  const reportHref = useReportHref();
  const projectZone = useProject().timezone;
  const datesOf = useDatesOf(question.timezone ?? projectZone);
  const answers = useAnswers(report);
  const shareEntries = useShareEntries(report, answers.data);
  const followUps = useFollowUps(report, answers.data);
  const savedState = useSavedState(report, origin);
  const counted = useNouns(question.unit);
  const name = nameOf(question, counted);
  const segmentEntries = useSegmentEntries(answers.data?.[0].query);
  const apply = (edit: Edit): void => show(withEdit(report, edit));

  /** An edit that no address could hold, such as one filter too many, is refused. */
  function show(next: Report): void {
    try {
      validate(reportSchema, next, "question");
    } catch (error) {
      toast(explain(error));
      return;
    }
    if (!isSameReport(next, report)) editAddress(reportHref(next, savedState?.origin ?? origin));
  }

  const isAllTime = Object.values(dateChoiceOf(report)).every((field) => field === undefined);
  return (
    <Page
      title={savedState?.saved.name ?? title}
      subtitle={savedState && <SavedLine {...savedState} />}
      actions={<SaveControls report={report} state={savedState} suggestedName={name} />}
    >
      {savedState && <OutdatedNotice {...savedState} />}
      <BuilderLayout
        summary={name}
        builder={
          <FieldErrors error={answers.error}>
            <CountedBy unit={question.unit}>
              <CountBy value={question.unit} onChange={(unit) => apply({ question: { unit } })} />
              <Builder
                question={question}
                display={display}
                edit={(changes, shown) => apply({ question: changes, display: shown })}
              />
            </CountedBy>
          </FieldErrors>
        }
      >
        <section className="card stack" aria-label="Answer">
          <div className="row spread answer-bar">
            <ReportBar value={report} onChange={show} />
            <RadioButtons
              label="Chart"
              options={optionsOf(charts(counted))}
              value={chartOf(report)}
              onChange={(chart) => show(withChart(report, chart, datesOf))}
            />
          </div>
          <AnswerPanel
            answers={answers}
            chart={chartOf(report)}
            display={display}
            onEdit={apply}
            onMoveFilter={(move) => show({ question: withFilterMoved(question, move), display })}
            whenEmpty={
              !isAllTime && <Button onPress={() => show(withDates(report, {}, datesOf))}>Show all time</Button>
            }
          />
          {followUps.length > 0 && (
            <div className="row">
              {followUps.map(({ label, icon, href }) => (
                <LinkButton key={label} icon={icon} href={href}>
                  {label}
                </LinkButton>
              ))}
            </div>
          )}
          {answers.data && (
            <AnswerFooter entries={[...segmentEntries, ...shareEntries]} isStale={answers.isPlaceholderData}>
              {datesLine(answers.data)}
            </AnswerFooter>
          )}
        </section>
      </BuilderLayout>
    </Page>
  );
}
