import { Calendar } from "../../model/calendar.ts";
import { HOUR_MS } from "../../model/duration.ts";
import type { Message } from "../../model/message.ts";
import { quoted } from "../../model/text.ts";
import { pathOf } from "../../query/dashboard-paths.ts";
import { type Experiment, questionsAbout } from "../../query/kinds/experiment/definition.ts";
import { type CheckContext, type Checked, isLasting, type StoredAlert } from "./documents.ts";
import { alertMessage, withFindings } from "./messages.ts";
import type { Finding } from "./schema.ts";
import { valueText } from "./wording.ts";

/** A ratio alarm fires and can be over. A verdict on the first metric is news, and is sent once for each arm. */
export async function checkExperiments(
  alert: StoredAlert,
  experiments: readonly Experiment[],
  context: CheckContext,
): Promise<Checked> {
  const [calendar, now] = [new Calendar(context.timezone), new Date(context.now).toISOString()];
  const [alarms, verdicts, told]: [Finding[], Message[], string[]] = [[], [], []];
  const judged = new Set<string>();

  for (const experiment of experiments.filter(({ status }) => status === "running" || status === "paused")) {
    const { name } = experiment;
    const question = questionsAbout(experiment, (time) => calendar.dateOf(time)).experiment;
    // One that a viewer could not ask about, or that cannot be answered, must not hide the others.
    const answer = await context.ask({ ...question, now }).catch((error) => {
      if (!isLasting(error)) throw error;
    });
    if (answer) judged.add(name);
    if (answer?.srm.alarm) {
      const text = `The arms of ${quoted(name)} are not the sizes that their weights predict, so its result cannot be trusted.`;
      alarms.push({ key: name, text, since: now });
    }
    for (const [i, { name: arm }] of experiment.arms.entries()) {
      const key = JSON.stringify([name, arm]);
      const wasTold = alert.state.told?.includes(key);
      const { verdict, lift = null } = answer?.arms.find((one) => one.name === arm)?.metrics[0] ?? {};
      const isDecided = i > 0 && (verdict === "better" || verdict === "worse");
      if (wasTold || isDecided) told.push(key);
      if (wasTold || !isDecided) continue;
      const by = lift === null ? "" : `, by ${valueText(Math.abs(lift), { format: "percent" })}`;
      verdicts.push(
        alertMessage({ ...alert, name }, "verdict", {
          lines: [`${quoted(arm)} is ${verdict} than ${quoted(experiment.arms[0].name)} on the first metric${by}.`],
          links: [{ label: "Open the experiment", path: pathOf("experiment", { name }) }],
          data: {
            alert: { id: alert.id, name: alert.name, type: alert.rule.type },
            experiment: name,
            arm,
            verdict,
            lift,
          },
        }),
      );
    }
  }
  const link = { label: "See the experiments", path: pathOf("experiments") };
  const { state, messages } = withFindings(alert, alarms, link, ({ key }) =>
    judged.has(key) ? `The arms of ${quoted(key)} fit their weights again.` : undefined,
  );
  return { state: { ...state, told, nextAt: context.now + HOUR_MS }, messages: [...messages, ...verdicts] };
}
