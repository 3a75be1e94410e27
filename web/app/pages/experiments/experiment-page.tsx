import "./experiments.css";
import type { ReactNode } from "react";
import * as z from "zod";
import { EXPOSURE } from "../../../../src/model/facts.ts";
import { bucketSizeFor } from "../../../../src/query/date-ranges.ts";
import { dimensionsSchema } from "../../../../src/query/groups.ts";
import type { Experiment } from "../../../../src/query/kinds/experiment/definition.ts";
import { useAnswer } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { CountedBy } from "../../api/units.ts";
import { PropertiesEditor } from "../../builder/property-picker.tsx";
import { WeightsOverTime } from "../../kinds/experiment/allocation.tsx";
import { headlineOf } from "../../kinds/experiment/headline.ts";
import { ChancesCard, TestView } from "../../kinds/experiment/view.tsx";
import { LinkButton } from "../../kit/button.tsx";
import { Badge, Page } from "../../kit/layout.tsx";
import { Loaded, Notice } from "../../kit/states.tsx";
import { useAddressState } from "../../lib/address-state.ts";
import { dateIn } from "../../lib/dates.ts";
import { joinWithDots } from "../../lib/format.ts";
import { useHref, useLocation } from "../../lib/location.ts";
import { Controls } from "./controls.tsx";
import { History } from "./history.tsx";
import { AssignCard, PlanCard } from "./setup-cards.tsx";
import { datesOf, MODES, REFRESH_MS, STATUSES, useExperiment, useQuestions } from "./stored.ts";

const viewSchema = z.object({ breakdown: dimensionsSchema });

export function ExperimentPage(): ReactNode {
  const href = useHref();
  const name = useLocation().params.get("name") ?? "";
  const experiment = useExperiment(name);
  if (experiment.data)
    return (
      <CountedBy unit={experiment.data.unit ?? undefined}>
        <ExperimentDetails key={name} experiment={experiment.data} />
      </CountedBy>
    );
  return (
    <Page
      title={name || "Experiment"}
      actions={experiment.error && <LinkButton href={href("experiments")}>All experiments</LinkButton>}
    >
      <Loaded query={experiment} height="28rem">
        {() => null}
      </Loaded>
    </Page>
  );
}

function ExperimentDetails({ experiment }: { experiment: Experiment }): ReactNode {
  const { name, description, status, mode, winner, arms } = experiment;
  const { timezone, can } = useProject();
  const [view, show] = useAddressState(viewSchema);
  const breakdown = view === null || view instanceof Error ? [] : view.breakdown;
  const question = useQuestions(experiment).experiment;
  const today = dateIn(timezone);
  const interval = bucketSizeFor({ from: question.from ?? today, to: question.to ?? today });
  const [isDraft, isOver] = [status === "draft", status === "ended"];
  const answer = useAnswer(
    { ...question, interval, breakdown },
    { enabled: !isDraft, keepsLast: true, everyMs: isOver ? undefined : REFRESH_MS },
  );
  return (
    <Page
      title={name}
      subtitle={
        <>
          <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>{" "}
          <span className="breakable">
            {joinWithDots(
              MODES[mode],
              datesOf(experiment, timezone),
              isOver && `Everyone now gets ${winner ?? arms[0].name}`,
              description,
            )}
          </span>
        </>
      }
      actions={
        can("admin") && <Controls experiment={experiment} leader={answer.data && headlineOf(answer.data).winner} />
      }
    >
      {isDraft ? (
        <Notice>This is a draft. Nobody enters until it is started.</Notice>
      ) : (
        <Loaded query={answer} height="25rem">
          {(data) => (
            <TestView
              answer={data}
              isOver={isOver}
              breakdownEditor={
                <PropertiesEditor
                  offersSegments
                  what="breakdown"
                  event={EXPOSURE.event}
                  value={breakdown}
                  onChange={(next) => show({ breakdown: next })}
                />
              }
            >
              {mode === "bandit" && <BanditCards experiment={experiment} names={data.arms.map((arm) => arm.name)} />}
            </TestView>
          )}
        </Loaded>
      )}
      <div className="columns">
        <PlanCard experiment={experiment} />
        {can("admin") && <AssignCard experiment={experiment} />}
      </div>
      {!isDraft && <History experiment={experiment} />}
    </Page>
  );
}

function BanditCards({ experiment, names }: { experiment: Experiment; names: readonly string[] }): ReactNode {
  const answer = useAnswer(useQuestions(experiment).bandit, { keepsLast: true, everyMs: REFRESH_MS });
  return (
    <>
      <Loaded query={answer} height="12rem">
        {(data) => <ChancesCard answer={data} names={names} />}
      </Loaded>
      <WeightsOverTime experiment={experiment} names={names} />
    </>
  );
}
