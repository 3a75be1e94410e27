import { expect, test } from "vitest";
import { applyBoardSettings, boardSettingsSchema } from "../../src/query/board-settings.ts";
import { reportSchema } from "../../src/query/report.ts";
import { DAY, ORIGIN } from "../support/calls.ts";
import { callApi, withServer } from "../support/server.ts";
import { addToken } from "../support/team.ts";

const VIEWS = { kind: "trend", metrics: ["view"] };
const GERMANY = { property: "country", scope: "event", op: "eq", value: "DE" };
/** Two years of events, up to 2025-12-31. */
const CONTEXT = {
  timezone: "UTC",
  nowMs: ORIGIN + 730.5 * DAY,
  events: [{ firstTime: ORIGIN, lastTime: ORIGIN + 730 * DAY }],
};

const onBoard = (question, display, settings) =>
  applyBoardSettings(reportSchema.parse({ question, display }), boardSettingsSchema.parse(settings), CONTEXT);

test("a board's dates replace a card's, and buckets follow unless they were chosen or are part of the question", () => {
  const cases = [
    [VIEWS, { range: "30d" }, "12m", { interval: "month" }],
    [VIEWS, { range: "30d" }, "today", { interval: "hour" }],
    [{ ...VIEWS, last: "30d" }, {}, "all", { interval: "month", last: undefined }],
    [{ ...VIEWS, interval: "week" }, { range: "30d" }, "12m", { interval: "week" }],
    [{ ...VIEWS, rolling: 7 }, { range: "30d" }, "12m", { interval: "day", rolling: 7 }],
    [{ kind: "lifecycle", interval: "day" }, { range: "30d" }, "12m", { interval: "day" }],
    [{ kind: "retention", start: "view", from: "2024-01-01" }, {}, "7d", { period: "week", from: undefined }],
  ];
  for (const [question, display, dates, expected] of cases) {
    const { report, notices } = onBoard(question, display, { dates });
    expect(report.question, JSON.stringify([question, dates])).toMatchObject(expected);
    expect([report.display.range, notices]).toEqual([dates === "all" ? undefined : dates, []]);
  }
  const dates = { from: "2025-03-01", to: "2025-03-31" };
  expect(onBoard(VIEWS, { range: "7d" }, { dates }).report).toMatchObject({
    question: dates,
    display: { range: undefined },
  });
});

test("a board's filters and segment join a card's own, and a card says what could not apply", () => {
  const own = { property: "plan", scope: "person", op: "set" };
  const settings = { filters: [GERMANY], segment: "Buyers" };
  const filtersOf = (filters) => onBoard({ ...VIEWS, filters }, {}, settings).report.question.filters;
  expect(filtersOf([own])).toEqual([own, GERMANY, { segment: "Buyers" }]);
  expect(filtersOf([GERMANY])).toEqual([GERMANY, { segment: "Buyers" }]);

  const full = onBoard({ ...VIEWS, filters: Array(99).fill(own) }, {}, settings);
  expect(full.report.question.filters).toHaveLength(99);
  expect(full.notices).toEqual([expect.stringContaining("filters and segment do not apply")]);
  const pinned = onBoard({ ...VIEWS, last: "7d", now: "2024-03-01T00:00:00Z" }, {}, { ...settings, dates: "30d" });
  expect(pinned.report.question).toMatchObject({ last: "7d", filters: [GERMANY, { segment: "Buyers" }] });
  expect(pinned.notices).toEqual([expect.stringContaining("dates do not apply")]);
  expect(onBoard(VIEWS, { range: "7d", compare: true }, { dates: "all" }).notices).toEqual([
    expect.stringContaining("Nothing is compared"),
  ]);
});

test("a board keeps settings, notes and sizes beside its questions, and a copy shares nothing with it", () =>
  withServer(async ({ url, folder, project, keys }) => {
    const call = (path, body?, key = keys.secret) => callApi(`${url}/api/${path}`, key, body);
    const post = async (path, body) => (await call(path, body)).body;
    const save = async (name) => (await post("saved/add", { name, report: { question: VIEWS } })).id;
    const [a, b, c] = [await save("A"), await save("B"), await save("C")];
    const { id } = await post("boards/add", { name: "Growth", questionIds: [a, b] });
    const boardId = id;

    const noteId = (await post("boards/notes/add", { boardId, text: " <b>Why</b>\nand how " })).cards[2].id;
    const note = { id: noteId, text: "<b>Why</b>\nand how", width: 12 };
    const arranged = await post("boards/arrange", {
      id,
      cards: [
        { id: b, height: 2 },
        { id: noteId, width: 12 },
      ],
    });
    expect(arranged).toMatchObject({ questionIds: [b, a], cards: [{ id: b, height: 2 }, note, { id: a }] });

    // The older routes count only questions, and leave notes and sizes alone.
    await post("boards/pin", { boardId, questionId: c });
    const moved = await post("boards/move", { boardId, questionId: b, position: 1 });
    expect(moved.questionIds).toEqual([a, b, c]);
    expect(moved.cards).toEqual([{ id: a }, note, { id: b, height: 2 }, { id: c }]);
    expect((await post("boards/unpin", { boardId, questionId: noteId })).cards).toEqual(moved.cards);
    await post("saved/remove", { id: c });

    await project.definitions.update({ segments: { Buyers: { filters: [{ did: "buy", ever: true }] } } });
    const settings = { dates: "7d", filters: [GERMANY], segment: "Buyers" };
    const original = await post("boards/set", { id, settings });
    expect(original).toMatchObject({ settings, questionIds: [a, b], updatedBy: "the secret key" });
    expect(await project.definitions.uses({ kind: "segment", name: "Buyers" })).toEqual([
      { kind: "board", name: "Growth", id },
    ]);

    const before = await project.saved.list();
    const refusals = [
      ["boards/set", { id, settings: { dates: { from: "2024-02-01", to: "2024-01-01" } } }, 400, "it is after to."],
      ["boards/set", { id, settings: { filters: [{ among: { of: { kind: "nope" } } }] } }, 400, "kind"],
      ["boards/set", { id, settings: {}, revision: 1 }, 409, "changed in the meantime"],
      ["boards/arrange", { id, cards: [{ id: a }, { id: a }] }, 400, "a card is there twice."],
      ["boards/arrange", { id, cards: [{ id: a, width: 13 }] }, 400, "width"],
      ["boards/arrange", { id, cards: [{ id: "gone" }] }, 404, 'There is no card "gone" on "Growth".'],
      ["boards/arrange", { id, cards: [], revision: 1 }, 409, "changed in the meantime"],
      ["boards/notes/add", { boardId, text: " " }, 400, "it is empty."],
      ["boards/notes/add", { boardId, text: "x".repeat(5_001) }, 400, "the limit is 5,000 characters."],
      ["boards/notes/set", { boardId, noteId: a, text: "x" }, 404, "There is no note"],
      ["boards/notes/remove", { boardId, noteId, revision: 1 }, 409, "changed in the meantime"],
      ["boards/duplicate", { id, name: "growth" }, 400, 'There is already a board "Growth".'],
    ];
    for (const [path, body, status, message] of refusals)
      expect(await call(path, body), path).toMatchObject({
        status,
        body: { error: { message: expect.stringContaining(message) } },
      });
    expect(await project.saved.list()).toEqual(before);

    const copy = await post("boards/duplicate", { id, name: "Copy" });
    const withoutIds = ({ cards }) => cards.map(({ id: _, ...card }) => card);
    expect([copy.settings, withoutIds(copy), copy.revision]).toEqual([settings, withoutIds(original), 1]);
    await post("saved/set", { id: copy.questionIds[0], name: "Mine", report: { question: { kind: "frequency" } } });
    await post("saved/remove", { id: copy.questionIds[1] });
    const edited = await post("boards/notes/set", { boardId: copy.id, noteId: copy.cards[1].id, text: "Mine" });
    expect(edited.cards[1]).toMatchObject({ text: "Mine", width: 12 });
    expect((await post("boards/notes/remove", { boardId: copy.id, noteId: copy.cards[1].id })).cards).toHaveLength(1);
    expect(await post("saved/duplicate", { id: a, name: "A again" })).toMatchObject({
      report: before.questions[0].report,
    });
    const after = await project.saved.list();
    expect(after.boards).toContainEqual(original);
    expect(after.questions).toEqual(expect.arrayContaining(before.questions));

    // A viewer gets no card that they could not ask, and no board whose own filter is personal.
    const ann = { property: "email", scope: "person", op: "eq", value: "ann@example.com" };
    await post("saved/set", { id: a, report: { question: { ...VIEWS, filters: [ann] } } });
    await post("boards/set", { id: copy.id, settings: { filters: [ann] } });
    const seen = (await call("saved", undefined, await addToken(folder, "viewer"))).body;
    expect(seen.boards).toMatchObject([{ id, questionIds: [b], cards: [note, { id: b }] }]);
    expect(JSON.stringify(seen)).not.toContain(ann.value);
  }));
