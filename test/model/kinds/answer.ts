import { frameOf } from "../calendar.ts";
import { isAboutPeople, passes, standInFor } from "../filters.ts";
import { everything, groupTest } from "../groups.ts";
import { peopleOf } from "../identity.ts";
import { View } from "../view.ts";
import { campaign } from "./campaign.ts";
import { change } from "./change.ts";
import { drivers } from "./drivers.ts";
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
const ANALYSES = { trend, funnel, retention, paths, lifecycle, frequency, drivers, campaign, experiment, bandit };

const analyse = (question, view) => ANALYSES[question.kind](question, view, view.frame);

/** A list's own common fields come before those of its question, and its filters are added. */
function questionOf({ of, filters = [], timezone, now, unit, weekStart, sessionTimeout, everyone, from, to, last }) {
  const dates = last ? { from: undefined, to: undefined } : (from ?? to) && { last: undefined };
  const own = Object.entries({ timezone, now, unit, weekStart, sessionTimeout, everyone, from, to, last }).filter(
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
  const list = (among, unit) =>
    listBehind(among, viewOf({ ...around, unit, ...questionOf(among) }, asked, leftOut)).people;
  return new View(world, { definitions: project.definitions, frame, unit: question.unit, leftOut, list });
}

function leftOutOf(question, asked) {
  const { leaveOut } = asked.project.definitions;
  const events = leaveOut.length > 0 ? viewOf({ ...question, unit: undefined, everyone: true }, asked).events : [];
  return new Set(
    events
      .filter((event) => !event.isSession && leaveOut.some((filter) => passes(event, filter)))
      .map(({ stored }) => stored),
  );
}

const isStored = ({ isSession }) => !isSession;

/** Someone is left out by losing all their events, or by a filter about them. A key needs an event or a record. */
function peopleWho(question, view, asked) {
  // Sessions are cut afterwards, so an event that is left out never had one to give it a key.
  const whole = view.unit?.scope === "session" ? view : viewOf({ ...question, everyone: true }, asked);
  const leaveOut = question.everyone ? [] : view.definitions.leaveOut.filter((one) => isAboutPeople(one, view));
  return view.people.filter((person) => {
    const before = whole.people.find(({ personId }) => personId === person.personId);
    return (
      (before?.events.some(isStored) ? person.events.some(isStored) : !view.unit || person.hasRecord) &&
      !leaveOut.some((filter) => passes(standInFor(before), filter)) &&
      (question.filters ?? []).every((filter) => passes(standInFor(person), filter))
    );
  });
}

export function answer(question, asked) {
  if (question.kind === "people") {
    const view = viewOf(question.of ? questionOf(question) : question, asked);
    return pageOf(
      question.of ? listBehind(question, view) : { people: peopleWho(question, view, asked) },
      question,
      view,
    );
  }

  if (question.kind === "change") return change(question, questionOf(question), viewOf(questionOf(question), asked));

  const { axes, figures, groups } = analyse(question, viewOf(question, asked));
  const shown = ({ key, has }) => ({ key, ...(key === null && { other: true }), ...figures(has) });
  if (question.kind === "campaign") return { ...axes, rows: groups.map(shown), total: figures(everything) };
  return { ...axes, ...figures(everything), ...(question.breakdown && { groups: groups.map(shown) }) };
}
