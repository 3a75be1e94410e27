import "./view.css";
import type { ReactNode } from "react";
import { keyLabels } from "../../../../src/query/groups.ts";
import type { Cause, ChangeAnswer, Figures as Pair, PropertyValue } from "../../../../src/query/kinds/change/result.ts";
import type { Display } from "../../../../src/query/report.ts";
import { Change } from "../../answers/change.tsx";
import { Lead, SetApart } from "../../answers/findings.tsx";
import { useCounted } from "../../api/units.ts";
import { Figure, Figures } from "../../kit/layout.tsx";
import { dimensionName, valueName } from "../../lib/dimension-names.ts";
import { formatPercent, type Maybe } from "../../lib/format.ts";
import { useHref } from "../../lib/location.ts";
import { chartPath } from "./questions.ts";
import { periodName, type Wording, wordingOf } from "./wording.ts";

interface ChangeViewProps {
  readonly answer: ChangeAnswer;
  readonly display: Display;
}

const NOTES: Record<ChangeAnswer["finding"], string> = {
  cause: "A cause is a value that moved differently from the rest. It shows where to look, and proves nothing.",
  alike: "Nothing stands out among these properties. Try others, or look for what reached everyone, such as a holiday.",
  none: "Nothing stands out from chance. A longer period has more to go on.",
};

export function ChangeView({ answer, display }: ChangeViewProps): ReactNode {
  const { summary, finding, before, after, periods, causes, query } = answer;
  const wording = wordingOf(query.of, display, useCounted());
  const list = (
    <ol className="causes" aria-label="Causes">
      {causes.map((cause, i) => (
        <CauseItem key={String(i)} {...{ answer, display, cause, wording }} />
      ))}
    </ol>
  );
  return (
    <>
      <Lead sentence={summary}>{NOTES[finding]}</Lead>
      <Figures>
        <Figure label={periodName(periods.before, query.timezone)}>{wording.format(before)}</Figure>
        <Figure label={periodName(periods.after, query.timezone)}>{wording.format(after)}</Figure>
        <Figure label="Change">
          <Change now={after} before={before} inPoints={wording.inPoints} />
        </Figure>
      </Figures>
      {finding === "cause" ? list : <SetApart count={causes.length}>{list}</SetApart>}
    </>
  );
}

function CauseItem({
  answer,
  display,
  cause,
  wording,
}: ChangeViewProps & { cause: Cause; wording: Wording }): ReactNode {
  const href = useHref();
  const { rest, share, mix = 0, rate = 0, by, contribution, mirrors } = cause;
  const { format, signed, inPoints, noun, base } = wording;
  const link = ({ property, value, filter }: PropertyValue): ReactNode => {
    const dimension = answer.breakdowns.find((one) => one.property === property)?.dimension;
    const [text] = keyLabels([value], 1);
    const name = dimension && "if" in dimension ? "" : `${dimension ? dimensionName(dimension) : property} = `;
    return (
      <a href={href(chartPath(answer, display, filter))} title="Open its chart">
        {name + (dimension ? valueName(dimension, text) : text)}
      </a>
    );
  };
  const moved = ({ before, after }: Pair, write: (value: Maybe) => string, isShare: boolean): ReactNode => (
    <>
      {write(before)} → {write(after)}{" "}
      <span className="muted">
        <Change now={after} before={before} inPoints={isShare} />
      </span>
    </>
  );
  return (
    <li className="stack tight">
      <div className="row spread">
        <h2>{link(cause)}</h2>
        <span className="muted">
          Accounts for <strong className="numeric">{signed(contribution)}</strong>
        </span>
      </div>
      {by && (
        <p>
          {by === "rate"
            ? `A changed rate: its own ${noun} moved.`
            : `A changed mix: it makes up ${(share?.after ?? 0) > (share?.before ?? 0) ? "more" : "less"} of the ${base} than it did.`}{" "}
          <span className="muted">
            Of its part, {signed(rate)} comes from its {noun}, and {signed(mix)} from its share.
          </span>
        </p>
      )}
      <dl className="cause-figures numeric">
        <div>
          <dt>{by ? `Its ${noun}` : "This value"}</dt>
          <dd>{moved(cause, format, inPoints)}</dd>
        </div>
        <div>
          <dt>All the rest</dt>
          <dd>{moved(rest, format, inPoints)}</dd>
        </div>
        {share && (
          <div>
            <dt>Its share of {base}</dt>
            <dd>{moved(share, formatPercent, true)}</dd>
          </div>
        )}
      </dl>
      {mirrors.length > 0 && (
        <p className="muted small breakable">
          The same cause also shows as{" "}
          {mirrors.map((mirror, i) => (
            <span key={String(i)}>
              {i > 0 && ", "}
              {link(mirror)}
            </span>
          ))}
          .
        </p>
      )}
    </li>
  );
}
