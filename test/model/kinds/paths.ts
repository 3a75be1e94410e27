import { lowest, unique, upTo } from "../arithmetic.ts";
import { durationMs, during } from "../calendar.ts";
import { valueOn } from "../dimensions.ts";
import { select } from "../filters.ts";
import { compareKeys } from "../groups.ts";
import { keyText } from "../values.ts";

const NAME = { property: "event", scope: "builtin" };

/** All its labels, before it is cut. */
function pathOf(person, question, range) {
  const { start, end, events = "$active", until, label, window = "1d", repeats } = question;
  const labelOf = (event) => (label ? keyText(valueOn(event, label)) : null) ?? valueOn(event, NAME);
  const byLabel = (a, b) => compareKeys([labelOf(a)], [labelOf(b)]);
  const stops = until ? select(person.events, until, question) : [];
  const steps = unique([...select(person.events, events, question), ...stops]);
  const firsts = lowest(during(select(person.events, start ?? end, question), range), ({ time }) => time);
  const [anchor] = firsts.sort((a, b) => byLabel(a, b) || steps.includes(b) - steps.includes(a));
  if (!anchor) return [];

  const distance = ({ time }) => (start ? time - anchor.time : anchor.time - time);
  const reach = Math.min(durationMs(window), ...stops.map(distance).filter((ms) => ms > 0));
  const others = steps.filter((event) => event !== anchor && distance(event) >= 0 && distance(event) <= reach);
  const labels = [anchor, ...others.sort((a, b) => distance(a) - distance(b) || byLabel(a, b))].map(labelOf);
  return labels.filter((own, i) => repeats || own !== labels[i - 1]);
}

/** The different keys that the items have, each with its items: the largest first, and then in order. */
function bySize(items, keyOf) {
  return unique(items.map((item) => JSON.stringify(keyOf(item))))
    .map((text) => ({ key: JSON.parse(text), own: items.filter((item) => JSON.stringify(keyOf(item)) === text) }))
    .sort((a, b) => b.own.length - a.own.length || compareKeys(a.key, b.key));
}

export function paths(question, world, frame) {
  const { steps = 5, limit = 8 } = question;
  const all = world.people.map((person) => ({ person, labels: pathOf(person, question, frame.range) }));
  const reaching = (step) => all.filter(({ labels }) => labels.length > step);
  const shown = upTo(steps).map((step) =>
    bySize(reaching(step), ({ labels }) => [labels[step]])
      .slice(0, limit)
      .map(({ key }) => key[0]),
  );
  const labelAt = ({ labels }, step) => (shown[step].includes(labels[step]) ? labels[step] : null);
  const endsAt = (step) => (path) => path.labels.length === step + 1;

  return {
    figures: () => ({
      nodes: upTo(steps).flatMap((step) =>
        bySize(reaching(step), (path) => [labelAt(path, step)]).map(({ key: [label], own }) => ({
          ...{ step, label, people: own.length },
          ended: own.filter(endsAt(step)).length,
        })),
      ),
      links: upTo(steps - 1).flatMap((step) =>
        bySize(reaching(step + 1), (path) => [labelAt(path, step), labelAt(path, step + 1)]).map(
          ({ key: [from, to], own }) => ({ step, from, to, people: own.length }),
        ),
      ),
    }),
    behind: ({ step = 0, label, ended }) =>
      reaching(step).filter(
        (path) => (label === undefined || labelAt(path, step) === label) && (!ended || endsAt(step)(path)),
      ),
  };
}
