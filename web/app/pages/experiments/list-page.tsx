import { FlaskConical } from "lucide-react";
import type { ReactNode } from "react";
import type { Experiment, ExperimentSummary } from "../../../../src/query/kinds/experiment/definition.ts";
import { useAnswer, useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { useNouns } from "../../api/units.ts";
import { headlineOf } from "../../kinds/experiment/headline.ts";
import { LinkButton } from "../../kit/button.tsx";
import { Badge } from "../../kit/layout.tsx";
import { useShowMore } from "../../kit/show-more.tsx";
import { Empty, Loaded, Skeleton } from "../../kit/states.tsx";
import { Table, TableHead } from "../../kit/table.tsx";
import { formatNumber, formatPeople, NONE } from "../../lib/format.ts";
import { useHref } from "../../lib/location.ts";
import { datesOf, MODES, STATUSES, useExperiment, useQuestions } from "./stored.ts";
import { ExperimentTabs } from "./tabs.tsx";

/** Few, because each row asks the server a question. */
const ROWS_AT_FIRST = 12;

export function ListPage(): ReactNode {
  return (
    <ExperimentTabs>
      <div className="card">
        <Loaded query={useRead("GET /api/experiments", {})} height="14rem">
          {(experiments) => (experiments.length > 0 ? <List experiments={experiments} /> : <NoExperiments />)}
        </Loaded>
      </div>
    </ExperimentTabs>
  );
}

function NoExperiments(): ReactNode {
  const href = useHref();
  const { can } = useProject();
  return (
    <Empty
      icon={FlaskConical}
      title="No experiments yet"
      action={
        <>
          {can("admin") && (
            <LinkButton tone="primary" href={href("define")}>
              Define the first
            </LinkButton>
          )}
          <LinkButton href={href("analyse")}>Analyse a test run elsewhere</LinkButton>
        </>
      }
    >
      Show people different versions, and learn which one works. Footfall assigns them, and says when the result is
      clear.
    </Empty>
  );
}

function List({ experiments }: { experiments: readonly ExperimentSummary[] }): ReactNode {
  const href = useHref();
  const { timezone } = useProject();
  const [shown, more] = useShowMore(experiments, ROWS_AT_FIRST);
  return (
    <>
      <Table label="Experiments">
        <TableHead text={["Name", "Status", "Verdict"]} numbers={["Entered"]}>
          <th scope="col">Mode</th>
          <th scope="col">Dates</th>
        </TableHead>
        <tbody>
          {shown.map((experiment) => {
            const { name, description, status, mode } = experiment;
            return (
              <tr key={name}>
                <th scope="row" className="experiment-name">
                  <a href={href("experiment", { name })}>{name}</a>
                  <p className="muted small">{description}</p>
                </th>
                <td>
                  <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>
                </td>
                {status === "draft" ? <VerdictCells verdict={NONE} /> : <StartedVerdict name={name} />}
                <td className="experiment-fact">{MODES[mode]}</td>
                <td className="experiment-fact muted">{datesOf(experiment, timezone)}</td>
              </tr>
            );
          })}
        </tbody>
      </Table>
      {more}
    </>
  );
}

function StartedVerdict({ name }: { name: string }): ReactNode {
  const { data, error } = useExperiment(name);
  return data ? <Verdict experiment={data} /> : <NoVerdict error={error} />;
}

function Verdict({ experiment }: { experiment: Experiment }): ReactNode {
  const { data, error } = useAnswer(useQuestions(experiment).experiment, { keepsLast: true });
  const counted = useNouns(experiment.unit ?? undefined);
  if (!data) return <NoVerdict error={error} />;
  const { word, tone, sentence } = headlineOf(data, experiment.status === "ended", counted);
  const verdict = (
    <span title={sentence}>
      <Badge tone={tone}>{word}</Badge>
    </span>
  );
  const size = data.arms.reduce((sum, { people }) => sum + people, 0);
  return <VerdictCells verdict={verdict} size={counted.unit ? formatPeople(size, counted) : formatNumber(size)} />;
}

function NoVerdict({ error }: { error: Error | null }): ReactNode {
  return (
    <VerdictCells
      verdict={
        error ? (
          <span className="muted" title={error.message}>
            Unavailable
          </span>
        ) : (
          <Skeleton height="1.25rem" />
        )
      }
    />
  );
}

function VerdictCells({ verdict, size = NONE }: { verdict: ReactNode; size?: string }): ReactNode {
  return (
    <>
      <td>{verdict}</td>
      <td className="number">{size}</td>
    </>
  );
}
