import { expect } from "vitest";
import { kindsIn } from "../../model/deletions.ts";
import { isEvent, ownerOf } from "../../model/facts.ts";
import { ModelProject } from "../../model/project.ts";
import { withLibraryProject } from "../../support/library-project.ts";
import { roughly } from "../../support/roughly.ts";
import { pick } from "../generators/choices.ts";
import { peopleQuestion } from "../generators/people-question.ts";
import { BY_COMPANY, CENSUS } from "./census.ts";
import { isForIndex } from "./for-index.ts";
import { ANSWER_SITUATIONS } from "./situations.ts";

/** Zero has no sign in an answer, but `toEqual` sees one. */
export function unsigned(value) {
  if (Array.isArray(value)) return value.map(unsigned);
  if (value === null || typeof value !== "object") return value === 0 ? 0 : value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, unsigned(inner)]));
}

const expectRefusal = (undoing) => expect(undoing).rejects.toMatchObject({ code: "imported_again" });

/** Takes the library and the model through one history together, and compares all that they say. */
export class Replay {
  #files = [];
  #liveImports = [];
  /** The numbers of deletions and the names of backfills. */
  #trash = [];
  situations = ANSWER_SITUATIONS;
  census = CENSUS;

  constructor(library, timezone, met) {
    this.library = library;
    this.model = new ModelProject({ timezone });
    this.met = met;
  }

  async run({ steps }) {
    for (const step of steps) await this.take(step);
  }

  async take(step) {
    if (step.meanings) {
      await this.onBoth("define", step.meanings.definitions);
      await this.onBoth("setWeekStart", step.meanings.weekStart);
    }
    await this[step.type](step);
    if (step.inquiries) await this.ask(step.inquiries);
  }

  async ingest({ calls }) {
    expect(await this.library.ingest(calls), "what ingest stored").toEqual(this.model.ingest(calls));
  }

  /** Unlike `ingest`, such a step is drawn with its calls. */
  write(step) {
    return this.ingest(step);
  }

  async import({ calls: given, source }) {
    if (given.length === 0) return;
    const calls = this.#withTellingRows(given);
    const name = `file-${this.#files.push({ calls, source })}`;
    const stored = this.model.import(name, calls, source);
    expect(await this.library.import(name, calls, source, { keepBoth: true }), `what ${name} stored`).toEqual(stored);
    if (stored !== null) this.#liveImports.push(name);
    if (stored?.repeats > 0) this.met.add("an import with repeats");
  }

  async importAgain({ which }) {
    await this.import(pick(this.#files, which) ?? { calls: [] });
  }

  /** Another export: an earlier file without one in `dropsEvery` of its calls, and with new ones. */
  async importOverlap({ which, calls, dropsEvery, isReversed }) {
    const earlier = pick(this.#files, which) ?? { calls: [], source: "shop" };
    const sent = [...earlier.calls.filter((_, index) => (index + 1) % dropsEvery !== 0), ...calls];
    await this.import({ calls: isReversed ? sent.reverse() : sent, source: earlier.source });
    if (earlier.calls.length > 0) this.met.add("an overlapping import");
  }

  /** The model does not know when rows with no person are equal by chance, so in files they get event ids. */
  #withTellingRows(calls) {
    const needsId = (call) => isEvent(call) && !ownerOf(call) && call.messageId === undefined;
    return calls.map((call, i) => (needsId(call) ? { ...call, messageId: `nobody-${this.#files.length}-${i}` } : call));
  }

  /** The backfill brings one in `keepsEvery` of the old calls again, and those of its own that lie on its dates. */
  async replace({ calls, source, dates, keepsEvery }) {
    const [old, added] = [this.model.callsFrom(source), calls].map((all) => all.filter(this.model.isOn(dates)));
    const sent = this.#withTellingRows([...old.filter((_, index) => (index + 1) % keepsEvery === 0), ...added]);
    const name = `file-${this.#files.push({ calls: sent, source })}`;
    this.model.replace(name, sent, source, dates);
    await this.library.import(name, sent, source, {
      replace: `${dates.from}..${dates.to}`,
      allowEmpty: true,
      confirm: true,
    });
    this.met.add("replace");
    this.#liveImports.push(name);
    if (old.length === 0) return;
    this.#trash.push(name);
    this.met.add(source === "library" ? "a backfill of live calls" : "a backfill of imports");
    if ([old, sent].every((calls) => kindsIn(calls).includes("profiles"))) this.met.add("a backfill of profile writes");
  }

  undo({ which }) {
    return this.#undoImport(pick(this.#liveImports, which));
  }

  async delete({ selection }) {
    const { id } = await this.library.project.deletions.delete({ ...selection, confirm: true });
    expect(id !== null, "whether it deleted").toBe(this.model.deleteEvents(id, selection) > 0);
    if (id !== null) this.#trash.push(id);
  }

  /** Undoes a deletion or a backfill that took something. */
  async bringBack({ which }) {
    const taker = pick(this.#trash, which);
    if (typeof taker !== "number") return this.#undoImport(taker);
    if (this.model.wouldDouble(taker)) return expectRefusal(this.library.project.deletions.undo(taker));
    this.#trash = this.#trash.filter((other) => other !== taker);
    this.model.undoDeletion(taker);
    if ((await this.library.project.deletions.undo(taker)).restored.events > 0) this.met.add("an undone deletion");
  }

  async #undoImport(name) {
    if (name === undefined) return;
    if (this.model.wouldDouble(name)) return expectRefusal(this.library.undoImport(name));
    if (this.#trash.includes(name)) this.met.add("an undone backfill");
    this.#liveImports = this.#liveImports.filter((live) => live !== name);
    this.#trash = this.#trash.filter((other) => other !== name);
    await this.onBoth("undoImport", name);
  }

  async merge({ first, second }) {
    const [a, b] = [first, second].map((at) => pick(this.model.userIds(), at));
    if (a !== b) await this.onBoth("merge", a, b);
  }

  async unlink({ which }) {
    const pair = pick(this.model.joinedPairs(), which);
    if (pair) await this.onBoth("unlink", ...pair);
  }

  async erase({ which }) {
    const userId = pick(this.model.userIds(), which);
    if (userId !== undefined) await this.onBoth("erase", userId);
  }

  async eraseRecord({ which }) {
    const record = pick(this.model.records(), which);
    if (record) await this.onBoth("eraseRecord", ...record);
  }

  async restore({ settings }) {
    await this.library.moveToBackup(settings);
    this.met.add("restore");
  }

  async compact() {
    await this.library.compact();
  }

  async reopen({ settings }) {
    await this.library.reopen(settings);
  }

  async ask(inquiries) {
    for (const question of this.census) await this.#agreeOn(question);
    for (const inquiry of inquiries) await this.inquire(inquiry);
  }

  async inquire(inquiry) {
    if (inquiry.definitions) await this.onBoth("define", inquiry.definitions);
    const answers = this.modelAnswers(inquiry);
    if (!this.isWorthAsking(inquiry, answers)) return;
    for (const [question, expected] of answers) await this.#agreeOn(question, expected);
  }

  isWorthAsking() {
    return true;
  }

  /** `[question, answer]` for an inquiry's question, and for the people behind one of its numbers. */
  modelAnswers({ question, drillDown }) {
    const answer = this.model.query(question);
    const people = drillDown && question.kind !== "people" && peopleQuestion(question, answer, drillDown);
    return [[question, answer], ...(people ? [[people, this.model.query(people)]] : [])];
  }

  /** The situations that no earlier answer has met, and this one does. */
  newSituations(question, answer) {
    return Object.keys(this.situations).filter(
      (situation) => !this.met.has(situation) && this.situations[situation](question, answer, this.model),
    );
  }

  async onBoth(method, ...args) {
    this.model[method](...args);
    await this.library[method](...args);
    this.met.add(method);
  }

  async #agreeOn(question, expected = this.model.query(question)) {
    const asked = `${JSON.stringify(question)} with ${JSON.stringify(this.model.definitions)}`;
    const fromIndex = isForIndex(question, this.model.definitions);
    const actual = await this.library.query(question, { fromIndex }).catch((cause) => {
      throw new Error(`The library failed on ${asked}`, { cause });
    });
    // Fitted means and correlations are not exact, and the model has no p-values or intervals.
    expect(unsigned(actual), asked).toEqual(expected.arms || expected.drivers ? roughly(expected) : unsigned(expected));
    for (const situation of this.newSituations(question, expected)) this.met.add(situation);
  }
}

export class WithCompanies extends Replay {
  census = [...CENSUS, ...BY_COMPANY];
}

/** Adds to the set `met` the situations that came up: a step that finds nothing to act on tests nothing. */
export function replay(history, met, By) {
  const { timezone, settings } = history;
  return withLibraryProject({ timezone, ...settings }, (library) => new By(library, timezone, met).run(history));
}
