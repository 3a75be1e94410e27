import { byEach, field, inKind, mattersIn, value } from "./matters.ts";

const hasLinks = (answer) => answer.links?.some(({ step }) => step > 0);
const has = (figures, name) => figures?.[name]?.some(Boolean);
const listsPeople = (holds) => (question, answer) => question.of && holds(question) && answer.total > 0;
const isOfSession = (part) => part.scope === "session";
const namesSessions = (question) => JSON.stringify(question).includes('"$session"');

export const JOURNEY_SITUATIONS = {
  "a path forwards": (question, answer) => question.start && hasLinks(answer),
  "a path backwards": (question, answer) => question.end && hasLinks(answer),
  "a path from the other labels": (_, answer) => answer.links?.some(({ from }) => from === null),
  ...byEach(
    ["until", "repeats", "label"],
    (name) => `a path with ${name}`,
    (name) =>
      inKind(
        "paths",
        field(name, (part) => part.kind === "paths"),
      ),
  ),
  "people at a path's label": listsPeople(({ step, label }) => step > 0 && label),
  "people at a path's other labels": listsPeople(({ label }) => label === null),
  "people whose path ended": listsPeople(({ ended }) => ended),
  ...byEach(
    ["returning", "resurrected", "dormant"],
    (status) => `someone ${status}`,
    (status) => (_, answer) => has(answer, status),
  ),
  ...byEach(
    ["expansion", "contraction", "churned"],
    (amount) => `an amount of ${amount}`,
    (amount) => (_, answer) => has(answer.amounts, amount),
  ),
  "people who are dormant": listsPeople(({ status }) => status === "dormant"),
  "someone active several times": (_, answer) => answer.counts?.length > 1,
  "people of a frequency": listsPeople(({ times }) => times),
  ...byEach(
    ["trend", "funnel", "retention", "paths", "lifecycle"],
    (kind) => `sessions in a ${kind}`,
    (kind) =>
      inKind(
        kind,
        (question, ...rest) =>
          namesSessions(question) &&
          mattersIn((part) => part.kind === kind && { ...part, sessionTimeout: "2w" })(question, ...rest),
      ),
  ),
  "a session's timeout": field("sessionTimeout"),
  "a filter on the session": mattersIn((part) => isOfSession(part) && part.op && { all: [] }),
  "a session's exit": value("property", "exit.os", "entry.os"),
  "a session's id": mattersIn((part) => isOfSession(part) && part.property === "id" && { ...part, property: "source" }),
  "a did of sessions": mattersIn((part) => part.did && namesSessions(part.did) && { all: [] }),
};
