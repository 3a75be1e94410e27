// The manual's worked examples are true. On a page, a table with the columns `time` and `event` gives events. Each
// question or SELECT after it is asked of those events, and the next table states its answer. A table that starts with the
// columns `unit` and `key` adds records to those events. Definitions hold from where they stand.
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Folder } from "../../src/index.ts";
import { stepLabel } from "../../src/query/kinds/funnel/labels.ts";
import { withShell } from "../support/cli.ts";
import { ROOT } from "../support/docs.ts";

const KINDS = [
  "bandit",
  "campaign",
  "change",
  "drivers",
  "experiment",
  "frequency",
  "funnel",
  "lifecycle",
  "paths",
  "people",
  "power",
  "retention",
  "trend",
];
/** What some examples are there to show, or are too small to avoid. Any other warning is a mistake in one. */
const WARNINGS_SHOWN = ["few_people", "mixed_exposures", "rolling_total"];
const UNITS = { "%": 0.01, m: 60_000, "": 1 };

/** A heading such as "`A`: views" names the column `A`. */
function tableOf(text) {
  const cellsOf = (line) => line.split("|").slice(1, -1);
  const [headings, , ...rows] = text.trim().split("\n").map(cellsOf);
  const columns = headings.map((heading) => /`(.+)`/.exec(heading)?.[1] ?? heading.trim());
  return rows.map((cells) => Object.fromEntries(columns.map((column, i) => [column, cells[i].trim()])));
}

/** The page's tables of events, each with the questions that follow it and their stated answers. */
function examplesOf(text) {
  const blocks = [...text.matchAll(/^```(\w*)\n(.*?)^```|(?:^\|[^\n]*\n)+/gms)].map(([whole, language, code]) => {
    if (code === undefined) return { table: tableOf(whole) };
    if (language === "sql") return { question: code };
    if (language !== "json") return {};
    if (code.includes('"kind"')) return { question: JSON.parse(code) };
    return /^ {2}"(events|properties|segments)": \{/m.test(code) ? { definitions: JSON.parse(code) } : {};
  });
  const examples = [];
  let inForce = {};
  for (const [i, { table, question, definitions }] of blocks.entries()) {
    inForce = definitions ?? inForce;
    if (table && "time" in table[0] && "event" in table[0])
      examples.push({ events: table, records: [], questions: [] });
    if (table && Object.keys(table[0]).join().startsWith("unit,key,")) examples.at(-1).records.push(...table);
    if (question) examples.at(-1).questions.push({ question, definitions: inForce, stated: blocks[i + 1].table });
  }
  return examples;
}

const valuesIn = (cells) =>
  Object.entries(cells).map(([name, cell]) => [name, cell.startsWith("[") ? JSON.parse(cell) : Number(cell) || cell]);

const recordOf = ({ unit, key, ...cells }) => ({
  type: "record",
  unit,
  key,
  time: 0,
  properties: new Map(valuesIn(cells)),
});

/** The person "1 to 200" is two hundred people, who each have the row's event. */
function callsOf({
  person,
  "user id": user = person,
  "anonymous id": anonymousId,
  time,
  event,
  "person:email": email,
  "person:group_id": groupId,
  ...cells
}) {
  const [, first, last] = /^(\d+) to (\d+)$/.exec(user) ?? [];
  const users = first ? Array.from({ length: last - first + 1 }, (_, i) => String(Number(first) + i)) : [user];
  const properties = Object.fromEntries(valuesIn(cells));
  const timestamp = `${time.replace(" ", "T")}:00Z`;
  return users.flatMap((userId) => [
    { type: "track", userId, anonymousId, event, timestamp, properties },
    ...(email ? [{ type: "identify", userId, timestamp, traits: { email } }] : []),
    ...(groupId ? [{ type: "group", userId, timestamp, groupId }] : []),
  ]);
}

const labelOf = ({ key }) => key.map((value) => value ?? "(not set)").join(", ");

function trendRows({ query, buckets, groups, ...whole }) {
  const names = [...query.metrics.map((_, i) => "ABCDEF"[i]), ...query.formulas.map((one) => one.formula ?? one)];
  const cells = ({ metrics, formulas }, pick) =>
    Object.fromEntries([...metrics, ...formulas].map((series, i) => [names[i], pick(series)]));
  if (groups) return groups.map((group) => ({ group: labelOf(group), ...cells(group, ({ total }) => total) }));
  return [
    ...buckets.map((bucket, i) => ({ bucket, ...cells(whole, ({ values }) => values[i]) })),
    { bucket: "total", ...cells(whole, ({ total }) => total) },
  ];
}

function funnelRows({ query, steps, groups }) {
  const names = query.steps.map(({ event }, i) => (query.order === "any" ? stepLabel(query, i) : event));
  const cells = (group) => Object.fromEntries(group.steps.map(({ people }, i) => [names[i], people]));
  if (groups) return groups.map((group) => ({ group: labelOf(group), ...cells(group) }));
  return steps.map((step, i) => ({ ...step, step: names[i], "median time": step.medianMs }));
}

function retentionRows({ query, cohorts, overall }) {
  const cells = (values) => Object.fromEntries(values.map((value, i) => [`${query.period} ${i}`, value]));
  return [
    ...cohorts.map((cohort) => ({ ...cohort, cohort: cohort.start, ...cells(cohort.returned) })),
    { cohort: "overall", ...cells(overall) },
  ];
}

function driverRow(driver) {
  const [rounded, side] = [(number) => Number(number.toFixed(2)), ({ people, reached }) => `${reached} of ${people}`];
  const figures = { interval: driver.interval.map(rounded), correlation: rounded(driver.correlation) };
  return { ...driver, ...figures, with: side(driver.with), without: side(driver.without) };
}

/** Each kind's answer as the rows that the manual shows. */
const ROWS = {
  trend: trendRows,
  funnel: funnelRows,
  retention: retentionRows,
  paths: ({ nodes }) => nodes,
  lifecycle: ({ query, buckets, amounts, ...people }) =>
    buckets.map((bucket, i) => {
      const figures = Object.entries(amounts ?? people).filter(([, values]) => Array.isArray(values));
      return { [query.interval]: bucket, ...Object.fromEntries(figures.map(([name, values]) => [name, values[i]])) };
    }),
  change: ({ causes }) =>
    causes.map((cause) => ({
      ...cause,
      mirrors: cause.mirrors.map(({ property, value }) => `${property} = ${value}`),
    })),
  frequency: ({ counts }) => counts,
  drivers: ({ drivers }) => drivers.map(driverRow),
  campaign: ({ rows, total, unattributed }) => [
    ...rows.map((row) => ({ ...row, row: labelOf(row) })),
    { ...total, row: "total" },
    { ...unattributed, row: "unattributed" },
  ],
  experiment: ({ arms }) => arms.map((arm) => ({ ...arm, ...arm.metrics[0], arm: arm.name })),
  bandit: ({ arms }) => arms.map((arm) => ({ ...arm, arm: arm.name })),
  power: (answer) => [answer],
  people: ({ people }) => people,
};

async function rowsAnswering(question, project) {
  if (typeof question !== "string") {
    const answer = await project.query(question);
    const warnings = answer.warnings.filter(({ code }) => !WARNINGS_SHOWN.includes(code));
    expect(warnings, JSON.stringify(question)).toEqual([]);
    return ROWS[question.kind](answer);
  }
  const { columns, rows } = await project.sql(question);
  return rows.map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i]])));
}

/** A value in the unit of the stated cell. Only a percentage is rounded, to the digits that are stated. */
function writtenLike(stated, value) {
  if (Array.isArray(value)) return value.map((item) => writtenLike(stated, item)).join(" to ");
  if (typeof value !== "number") return value === undefined ? "" : String(value);
  const [, decimals = "", unit = ""] = /(?:\.(\d+))?(%|m)?$/.exec(stated);
  const number = value / UNITS[unit];
  return (unit === "%" ? number.toFixed(decimals.length) : number.toLocaleString("en-US")) + unit;
}

const examples = [];
for (const part of ["start", "analyse"]) {
  for (const name of await readdir(join(ROOT, "docs", part))) {
    const found = examplesOf(await readFile(join(ROOT, "docs", part, name), "utf8"));
    examples.push(...found.map((example, i) => ({ ...example, title: `${part}/${name}, example ${i + 1}` })));
  }
}

const path = await mkdtemp(join(tmpdir(), "footfall-test-"));
const folder = await Folder.open(join(path, "data"), { threads: 1 });
afterAll(async () => {
  await folder.close();
  await rm(path, { recursive: true });
});

test("every kind of question has a worked example", () => {
  const kinds = examples.flatMap(({ questions }) => questions.flatMap(({ question }) => question.kind ?? []));
  expect([...new Set(kinds)].sort()).toEqual(KINDS);
});

for (const [index, { title, events, records, questions }] of examples.entries()) {
  test(`${title} gives the answers that it states`, async () => {
    await folder.addProject(`example-${index}`);
    const project = folder.project(`example-${index}`);
    const calls = events.flatMap(callsOf);
    expect(await project.ingest(calls)).toMatchObject({
      events: calls.filter(({ event }) => event).length,
      rejected: [],
    });
    if (records.length > 0) await project.write(records.map(recordOf), "manual");

    expect(questions).not.toEqual([]);
    for (const { question, definitions, stated } of questions) {
      await project.definitions.apply(definitions);
      const written = (await rowsAnswering(question, project)).map((row, i) =>
        Object.fromEntries(
          Object.entries(stated[i] ?? stated[0]).map(([column, cell]) => [column, writtenLike(cell, row[column])]),
        ),
      );
      expect.soft(written, JSON.stringify(question)).toEqual(stated);
    }
  });
}

test("the tutorial's commands print what it shows", () =>
  withShell(async (shell) => {
    const text = await readFile(join(ROOT, "docs/start/tutorial.md"), "utf8");
    await writeFile(join(shell.folder, "events.csv"), /<<'END'\n(.*?)^END/ms.exec(text)[1]);
    const shown = [...text.matchAll(/^npx footfall ([^\n]+)\n```\n\n```\n(.*?)^```/gms)];
    expect(shown).toHaveLength(2);
    for (const [, command, output] of shown) expect(await shell.output(command)).toBe(output);
  }));
