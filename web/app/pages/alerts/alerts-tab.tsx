import "./alerts-tab.css";
import { Bell, Ellipsis, Pause, Pencil, Play, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Alert, BuiltInType } from "../../../../src/library/alerts/schema.ts";
import { BUILT_IN, periodText } from "../../../../src/library/alerts/wording.ts";
import { useAlerts, useAlertWrite } from "../../api/alerts.ts";
import { useProject } from "../../api/project.ts";
import { Button, IconButton } from "../../kit/button.tsx";
import { Badge, Card, type Tone } from "../../kit/layout.tsx";
import { MadeBy } from "../../kit/made-by.tsx";
import { Menu, useDialog } from "../../kit/overlays.tsx";
import { Empty, Loaded } from "../../kit/states.tsx";
import { HiddenHeading, Table, TableHead } from "../../kit/table.tsx";
import { TOAST_ON_ERROR } from "../../kit/toasts.tsx";
import { NONE } from "../../lib/format.ts";
import { useHref } from "../../lib/location.ts";
import { useReportHref } from "../../reports/report-href.ts";
import { AlertDialog } from "../../saved/alert-dialog.tsx";
import { useSaved } from "../../saved/hooks.ts";
import { BuiltInDialog, DeleteAlertDialog, SwitchOnDialog } from "./alert-dialogs.tsx";

type Open = ReturnType<typeof useDialog>[1];

const STATUSES: Record<Alert["status"], readonly [label: string, tone: Tone]> = {
  firing: ["Firing", "bad"],
  broken: ["Cannot be checked", "warning"],
  ok: ["OK", "good"],
  waiting: ["Waiting", "plain"],
  paused: ["Paused", "plain"],
};
const ORDER = Object.keys(STATUSES);
const MOST_FINDINGS = 5;

export function AlertsTab(): ReactNode {
  const [canEdit, href, query] = [useProject().can("analyst"), useHref(), useAlerts()];
  const [dialog, open] = useDialog();
  const off = (Object.keys(BUILT_IN) as BuiltInType[]).filter((type) =>
    query.data?.every(({ rule }) => rule.type !== type),
  );
  return (
    <Card
      title="Alerts"
      subtitle="Each says once when something is wrong, and again when it is over."
      actions={
        canEdit &&
        off.length > 0 && (
          <Button onPress={() => open((close) => <SwitchOnDialog types={off} onClose={close} />)}>
            Switch on built-in alerts
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {(alerts) =>
          alerts.length === 0 ? (
            <Empty icon={Bell} title="No alerts yet">
              {canEdit ? (
                <>
                  To watch a number, open a <a href={href("boards")}>saved question</a> and press Alert.
                </>
              ) : (
                "An analyst can set them."
              )}
            </Empty>
          ) : (
            <Table label="Alerts" className="alerts-table">
              <TableHead text={["Alert", "State"]} numbers={["Last value"]}>
                {canEdit && <HiddenHeading>Actions</HiddenHeading>}
              </TableHead>
              <tbody>
                {alerts
                  .toSorted((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status))
                  .map((alert) => (
                    <Row key={alert.id} alert={alert} open={canEdit ? open : undefined} />
                  ))}
              </tbody>
            </Table>
          )
        }
      </Loaded>
      {dialog}
    </Card>
  );
}

function notesOf({ status, problem, firing, last, rule, hasQuestionChanged, destinationIds }: Alert): string[] {
  const more = firing.length > MOST_FINDINGS ? [`And ${firing.length - MOST_FINDINGS} more.`] : [];
  const own = {
    firing: [...firing.slice(0, MOST_FINDINGS).map(({ text }) => text), ...more],
    broken: [problem ?? ""],
    waiting: [
      last && rule.type === "question" ? `The last ${rule.interval} has too little to go by.` : "Not checked yet.",
    ],
    ok: [],
    paused: [],
  }[status];
  return [
    ...own,
    ...(hasQuestionChanged ? ["Its question has changed since it was set."] : []),
    ...(destinationIds.length === 0 ? ["It is sent nowhere."] : []),
  ];
}

function Row({ alert, open }: { alert: Alert; open?: Open }): ReactNode {
  const { id, name, rule, status, last, isPaused } = alert;
  const reportHref = useReportHref();
  const question = useSaved().data?.questions.find((one) => rule.type === "question" && one.id === rule.questionId);
  const set = useAlertWrite("POST /api/alerts/set");
  const [label, tone] = STATUSES[status];
  const edit = (close: () => void): ReactNode =>
    question ? (
      <AlertDialog question={question} alert={alert} onClose={close} />
    ) : (
      <BuiltInDialog alert={alert} onClose={close} />
    );
  return (
    <tr>
      <td className="breakable">
        {question ? <a href={reportHref(question.report, question)}>{name}</a> : name}
        <p className="muted small">{alert.description}</p>
        <p className="small">
          <MadeBy of={alert} />
        </p>
      </td>
      <td className="breakable">
        <Badge tone={tone}>{label}</Badge>
        {notesOf(alert).map((note) => (
          <p key={note} className="muted small">
            {note}
          </p>
        ))}
      </td>
      <td className="number">
        {last && (last.value === null ? NONE : last.text)}
        {last && rule.type === "question" && <p className="muted small">{periodText(last.period, rule.interval)}</p>}
      </td>
      {open && (
        <td className="alert-actions">
          <div className="row end">
            <Menu
              trigger={<IconButton icon={Ellipsis} label={`Actions for ${name}`} />}
              entries={[
                (question !== undefined || rule.type !== "question") && {
                  label: "Edit",
                  icon: Pencil,
                  onAction: () => open(edit),
                },
                {
                  label: isPaused ? "Resume" : "Pause",
                  icon: isPaused ? Play : Pause,
                  onAction: () => set.mutate({ id, isPaused: !isPaused }, TOAST_ON_ERROR),
                },
                {
                  label: "Delete",
                  icon: Trash2,
                  onAction: () => open((close) => <DeleteAlertDialog alert={alert} onClose={close} />),
                },
              ]}
            />
          </div>
        </td>
      )}
    </tr>
  );
}
