// A part of the language is reached when an answer has somebody in it, and would be another without that part.
import { isDeepStrictEqual } from "node:util";

export const isBusy = (answer) =>
  /"(total|people|entries|reach|clickers)":[1-9]|"(new|returning)":\[[0,]*[1-9]/.test(JSON.stringify(answer));

/** `without` is given each object inside the question, and returns what to have in its place, if anything. */
export const mattersIn = (without) => (question, answer, model) => {
  const asked = JSON.stringify(question);
  const other = JSON.stringify(question, (_, part) => (part?.constructor === Object && without(part)) || part);
  return other !== asked && isBusy(answer) && !isDeepStrictEqual(model.query(JSON.parse(other)), answer);
};

export const filter = (holds) => mattersIn((part) => holds(part) && { all: [] });
export const field = (name, holds = () => true) =>
  mattersIn((part) => part[name] && holds(part) && { ...part, [name]: undefined });
export const value = (name, own, other) => mattersIn((part) => part[name] === own && { ...part, [name]: other });
export const inKind =
  (kind, situation) =>
  (question, ...rest) =>
    question.kind === kind && situation(question, ...rest);
export const byEach = (names, title, situation) =>
  Object.fromEntries(names.map((name) => [title(name), situation(name)]));
