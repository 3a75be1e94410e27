// Two sides that both answer "nobody" agree about little, so random questions must be seen to reach all of these.
import { sum } from "../../model/arithmetic.ts";
import { CAMPAIGN_SITUATIONS } from "./campaign-situations.ts";
import { EXPERIMENT_SITUATIONS } from "./experiment-situations.ts";
import { LANGUAGE_SITUATIONS } from "./language-situations.ts";
import { field } from "./matters.ts";

const isFunnel = (question) => question.kind === "funnel";
const reaches = (answer, step) => answer.steps?.[step - 1]?.medianMs > 0;
const hasAttempt = (answer, steps) => answer.people?.some?.(({ attempt }) => attempt?.length >= steps);
const returns = (answer) => answer.cohorts?.some((cohort) => cohort.returned.slice(1).some(Boolean));
const hasOther = (answer) => answer.groups?.at(-1)?.other;
const hasTotal = (answer) => answer.metrics?.some((metric) => metric.total > 0);
const listsPeopleOf = (kind) => (question, answer) => question.of?.kind === kind && answer.total > 0;

export const ANSWER_SITUATIONS = {
  "a funnel four steps deep": (_, answer) => reaches(answer, 4),
  "a conversion despite exclusions": (question, answer) => question.exclude && reaches(answer, 3),
  "a conversion in strict order": (question, answer) => question.order === "strict" && reaches(answer, 2),
  "a conversion with a property held": (question, answer) => question.holdConstant && reaches(answer, 2),
  "a conversion from the first entry": (question, answer) => question.entry === "first" && reaches(answer, 2),
  "a conversion of entries": (question, answer) => question.count === "entries" && reaches(answer, 2),
  "a conversion that a step's within changes": (question, answer, model) =>
    isFunnel(question) && reaches(answer, 2) && field("within", (part) => !part.did)(question, answer, model),
  "three steps in any order": (question, answer) => question.order === "any" && reaches(answer, 3),
  "groups in any order": (question, answer) => question.order === "any" && answer.groups?.length > 1,
  "an attempt in any order": ({ of }, answer) => of?.order === "any" && hasAttempt(answer, 2),
  "an attempt among entries": ({ of }, answer) => of?.count === "entries" && hasAttempt(answer, 2),
  "an attempt three steps deep": (_, answer) => hasAttempt(answer, 3),
  "a conversion in a period": (_, answer) => answer.periods?.some((period) => reaches(period, 2)),
  "someone pending beyond step 2": (_, answer) => answer.steps?.slice(2).some((step) => step.pending > 0),
  "a funnel's other group": (question, answer) => isFunnel(question) && hasOther(answer),
  "a funnel whose groups overlap": (question, answer) =>
    isFunnel(question) && sum(answer.groups?.map(({ steps }) => steps[0].people) ?? []) > answer.steps[0].people,
  "people of a group by each entry": ({ of, group }, answer) =>
    of?.breakdownBy === "eachEntry" && group !== undefined && answer.total > 0,
  "a calendar return": (question, answer) => question.clock !== "rolling" && returns(answer),
  "a rolling return": (question, answer) => question.clock === "rolling" && returns(answer),
  "a recurring return": (question, answer) => question.cohort === "recurring" && returns(answer),
  "a cohort's value": (_, answer) => answer.cohorts?.some((cohort) => cohort.values?.slice(1).some(Boolean)),
  "a partly complete cohort": (_, answer) =>
    answer.cohorts?.some(({ people, complete, returned }) => people > 0 && complete > 0 && complete < returned.length),
  "a retention's other group": (_, answer) => answer.cohorts && hasOther(answer),
  "a rolling trend": (question, answer) => question.rolling > 1 && hasTotal(answer),
  "an hourly trend": (question, answer) => question.interval === "hour" && hasTotal(answer),
  "a formula with a value": (_, answer) => answer.formulas?.some((formula) => formula.total),
  "a trend's other group": (_, answer) => answer.metrics && hasOther(answer),
  "a group by a person's property": (question, answer) =>
    question.breakdown?.[0].scope === "person" && answer.groups.some((group) => group.key?.[0]),
  "people of a funnel": listsPeopleOf("funnel"),
  "people of a retention": listsPeopleOf("retention"),
  "people of a trend": listsPeopleOf("trend"),
  "people who dropped": (question, answer) => question.outcome === "dropped" && answer.total > 0,
  "people who are pending": (question, answer) => question.outcome === "pending" && answer.total > 0,
  "people of the other group": (question, answer) => question.group === null && answer.total > 0,
  "several pages of people": (question, answer) => answer.total > question.limit,
  "a person with several user ids": (_, answer) => answer.people?.some((person) => person.userIds.length > 1),
  ...CAMPAIGN_SITUATIONS,
  ...EXPERIMENT_SITUATIONS,
  ...LANGUAGE_SITUATIONS,
};
