import { frameOf } from "../calendar.ts";
import { isAboutPeople, passes } from "../filters.ts";
import { everything, groupTest } from "../groups.ts";
import { peopleOf } from "../identity.ts";
import { View } from "../view.ts";
import { campaign } from "./campaign.ts";
import { bandit, experiment } from "./experiment.ts";
import { frequency } from "./frequency.ts";
import { funnel } from "./funnel.ts";
import { lifecycle } from "./lifecycle.ts";
import { paths } from "./paths.ts";
import { pageOf } from "./people.ts";
import { retention } from "./retention.ts";
import { trend } from "./trend.ts";

/**
 * One function for each kind of question. From (question, view, frame) it makes an analysis:
 * - `figures(has)`: the answer's numbers, over the events, attempts or anchors that pass `has`;
 * - `groups`: what a breakdown shows;
 * - `behind(pick, has)`: the events, attempts or anchors behind one number;
 * - `shownOf(items)`, optionally: what a list adds to a person, from those of them that are theirs;
 * - `axes`, optionally: fields that are the same for every group.
 */
const ANALYSES = { trend, funnel, retention, paths, lifecycle, frequency, campaign, experiment, bandit };

const analyse = (question, view) => ANALYSES[question.kind](question, view, view.frame);

/** A list's own common fields come before those of its question, and its filters are added. */
function questionOf({ of, filters = [], timezone, now, weekStart, sessionTimeout, everyone, from, to, last }) {
  const dates = last ? { from: undefined, to: undefined } : (from ?? to) && { last: undefined };
  const own = Object.entries({ timezone, now, weekStart, sessionTimeout, everyone, from, to, last }).filter(
    ([, one]) => one !== undefined,
  );
  return { ...of, ...dates, ...Object.fromEntries(own), filters: [...(of.filters ?? []), ...filters] };
}

function listBehind(listing, view) {
  const { behind, groups, shownOf } = analyse(questionOf(listing), view);
  const items = behind(listing, groupTest(groups, listing.group));
  return { people: peopleOf(items), more: (person) => shownOf?.(items.filter((item) => item.person === person)) };
}

/** `asked` is { world, project, clock }. A question inside another is given what that one leaves out. */
export function viewOf(question, asked, leftOutAround) {
  const { world, project, clock } = asked;
  const frame = frameOf(question, world.events, project, clock);
  const leftOut = question.everyone ? new Set() : (leftOutAround ?? leftOutOf(question, asked));
  const { zone: timezone, weekStart, sessionTimeout } = frame;
  const around = { timezone, now: new Date(frame.now).toISOString(), weekStart, sessionTimeout };
  const list = (among) => listBehind(among, viewOf({ ...around, ...questionOf(among) }, asked, leftOut)).people;
  return new View(world, { definitions: project.definitions, frame, leftOut, list });
}

function leftOutOf(question, asked) {
  const { leaveOut } = asked.project.definitions;
  const events = leaveOut.length > 0 ? viewOf({ ...question, everyone: true }, asked).events : [];
  return new Set(
    events
      .filter((event) => !event.isSession && leaveOut.some((filter) => passes(event, filter)))
      .map(({ stored }) => stored),
  );
}

function peopleWho(question, asked) {
  const [view, whole] = [question, { ...question, everyone: true }].map((one) => viewOf(one, asked));
  const leaveOut = question.everyone ? [] : view.definitions.leaveOut.filter(isAboutPeople);
  return view.people.filter(
    (person, i) =>
      (person.events.length > 0 || person.stored.events.length === 0) &&
      !leaveOut.some((filter) => passes({ person: whole.people[i], view: whole }, filter)) &&
      (question.filters ?? []).every((filter) => passes({ person, view }, filter)),
  );
}

export function answer(question, asked) {
  if (question.kind === "people") {
    const found = question.of
      ? listBehind(question, viewOf(questionOf(question), asked))
      : { people: peopleWho(question, asked) };
    return pageOf(found, question, asked.project.definitions);
  }

  const { axes, figures, groups } = analyse(question, viewOf(question, asked));
  const shown = ({ key, has }) => ({ key, ...(key === null && { other: true }), ...figures(has) });
  if (question.kind === "campaign") return { ...axes, rows: groups.map(shown), total: figures(everything) };
  return { ...axes, ...figures(everything), ...(question.breakdown && { groups: groups.map(shown) }) };
}
