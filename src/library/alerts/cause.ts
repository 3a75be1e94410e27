import { addDays } from "../../model/calendar.ts";
import { SECOND_MS } from "../../model/duration.ts";
import type { MessageLink } from "../../model/message.ts";
import { questionPath } from "../../query/dashboard-paths.ts";
import { type CheckContext, isLasting } from "./documents.ts";
import type { Judgement } from "./judge.ts";
import type { Measure } from "./measures.ts";
import { type Period, PeriodCalendar } from "./periods.ts";
import type { QuestionRule } from "./schema.ts";

const CAUSE_WITHIN_MS = 20 * SECOND_MS;

interface LikelyCause {
  readonly text: string;
  readonly link: MessageLink;
  readonly data: object | null;
}

/** What the kind `change` makes of the period. If it fails, is slow or finds no change, the alert goes without. */
export async function likelyCause(
  period: Period & Pick<Judgement, "verdict">,
  { condition, interval }: QuestionRule,
  { explained }: Measure,
  context: CheckContext,
): Promise<LikelyCause | undefined> {
  if (!explained) return undefined;
  const dates = new PeriodCalendar(interval, context).datesOf([period]);
  // A week back, so that the weekday itself is no cause. `change` compares an hour only with that of another day.
  const days = condition.type === "change" && condition.against === "previous" && interval !== "week" ? 1 : 7;
  const question = {
    kind: "change",
    of: { ...explained, ...dates, interval },
    ...(interval === "hour" && { bucket: period.label }),
    against: { from: addDays(dates.from, -days), to: addDays(dates.to, -days) },
    now: new Date(context.now).toISOString(),
  } as const;
  const answer = await context.ask(question, CAUSE_WITHIN_MS).catch((error) => {
    if (!isLasting(error)) context.onFault?.(error);
  });
  if (!answer || answer.finding === "none") return undefined;
  // If the earlier period was worse still, the answer explains that one's incident.
  const move = (answer.after ?? 0) - (answer.before ?? 0);
  if (period.verdict === "low" ? move > 0 : move < 0) return undefined;
  const cause = answer.causes.find(({ significant }) => significant);
  return {
    text: `Compared with a ${days === 1 ? "day" : "week"} before: ${answer.summary}`,
    link: { label: "See why it changed", path: questionPath(answer.query) },
    data: cause ? { property: cause.property, value: cause.value, before: cause.before, after: cause.after } : null,
  };
}
