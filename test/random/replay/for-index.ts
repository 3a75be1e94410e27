import { COMPUTED, NAMED_EVENT } from "../generators/vocabulary.ts";

const MAY_NEED_SQL = [
  // A unit, or the owner of a record, that is not a stored property.
  /"(unit|of)":\{("if"|[^{}]*"(of|bins|builtin)")/,
  // A person's history.
  /session"|"at":/,
  /"drivers".*"properties":\[.*"scope":"person"/,
  // Amounts that an event's keys share.
  /"campaign"|"perPerson"|"value":\{/,
];

/** Whether a question is by a unit, and the index must answer it. SQL would get it right, and so hide a fault. */
export function isForIndex(question, { events, properties, segments, leaveOut }) {
  const { unit, everyone } = question.of ?? question;
  let text = JSON.stringify([question, everyone ? [] : leaveOut]);
  const defined = [
    ...Object.entries(segments).reverse(),
    [NAMED_EVENT, events[NAMED_EVENT]],
    [COMPUTED, properties[COMPUTED]],
  ];
  for (const [name, definition] of defined) if (text.includes(`"${name}"`)) text += JSON.stringify(definition);
  return unit !== undefined && !MAY_NEED_SQL.some((pattern) => pattern.test(text));
}
