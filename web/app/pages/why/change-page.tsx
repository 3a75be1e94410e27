import { ChartLine, SearchCheck } from "lucide-react";
import { type ReactNode, useState } from "react";
import { changeRows } from "../../../../src/query/kinds/change/rows.ts";
import { type ChangeQuery, changeSchema } from "../../../../src/query/kinds/change/schema.ts";
import { type Display, reportSchema } from "../../../../src/query/report.ts";
import { LeftOutNote } from "../../answers/notes.tsx";
import { AnswerFooter, shareEntriesFor } from "../../answers/share.tsx";
import { Warnings } from "../../answers/warnings.tsx";
import { useAnswer } from "../../api/hooks.ts";
import { CountedBy, useNouns } from "../../api/units.ts";
import type { EditorProps } from "../../builder/controls.tsx";
import { BuilderLayout } from "../../builder/layout.tsx";
import { UnreadableAddress } from "../../builder/unreadable-address.tsx";
import { WHY } from "../../charts/why.tsx";
import { ChangeBuilder } from "../../kinds/change/builder.tsx";
import { chartPath } from "../../kinds/change/questions.ts";
import { ChangeView } from "../../kinds/change/view.tsx";
import { wordingOf } from "../../kinds/change/wording.ts";
import { LinkButton } from "../../kit/button.tsx";
import { Page } from "../../kit/layout.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { useAddressState } from "../../lib/address-state.ts";
import { useHref } from "../../lib/location.ts";

/** It opens from a trend, a funnel or an alert's message. The address is its only state. */
export function ChangePage(): ReactNode {
  const [asked, ask] = useAddressState<ChangeQuery>(changeSchema);
  const [display] = useAddressState<Display>(reportSchema.shape.display, "show");
  const href = useHref();
  if (asked && !(asked instanceof Error))
    return <ChangeEditor value={asked} onChange={ask} display={display instanceof Error ? {} : (display ?? {})} />;
  return (
    <Page title={WHY}>
      {asked ? (
        <UnreadableAddress error={asked} />
      ) : (
        <Empty
          icon={SearchCheck}
          title="Start from a number"
          action={<LinkButton href={href("trend")}>Open a trend</LinkButton>}
        >
          Point at a value of a trend or of a funnel over time, and press “Why?” above it.
        </Empty>
      )}
    </Page>
  );
}

function ChangeEditor({
  value: question,
  onChange,
  display,
}: EditorProps<ChangeQuery> & { display: Display }): ReactNode {
  const answer = useAnswer(question, { keepsLast: true });
  const { data } = answer;
  // The controls stay while an edit is refused, so that it can be put right.
  const [latest, setLatest] = useState(data);
  if (data && data !== latest) setLatest(data);
  const href = useHref();
  const unit = question.of.unit ?? question.unit;
  const { name } = wordingOf(question.of, display, useNouns(unit));
  const edit = (changes: Partial<ChangeQuery>): void => onChange({ ...question, ...changes });
  return (
    <Page
      title={WHY}
      subtitle={<span className="breakable">{name}</span>}
      actions={
        data && (
          <LinkButton icon={ChartLine} href={href(chartPath(data, display))}>
            Open the chart
          </LinkButton>
        )
      }
    >
      <CountedBy unit={unit}>
        <BuilderLayout
          summary="Comparison and properties"
          builder={<ChangeBuilder question={question} edit={edit} answer={latest} />}
        >
          <section className="card stack" aria-label="Answer">
            <Loaded query={answer} height="25rem">
              {(shown) => (
                <>
                  <Warnings answer={shown} />
                  <ChangeView answer={shown} display={display} />
                  <LeftOutNote answer={shown} />
                </>
              )}
            </Loaded>
            {data && (
              <AnswerFooter
                entries={shareEntriesFor(`change-${data.periods.after.from}`, () => changeRows(data), data.query)}
                isStale={answer.isPlaceholderData}
              >
                {data.query.timezone}
              </AnswerFooter>
            )}
          </section>
        </BuilderLayout>
      </CountedBy>
    </Page>
  );
}
