// A real server's requests and answers are held to the OpenAPI document that it serves.
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import Ajv from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/operations/table.ts";
import { questionSchema } from "../../src/query/ask.ts";
import { withServer } from "../support/server.ts";

const PEOPLE = Array.from({ length: 12 }, (_, i) => `user-${i}`);
const CALLS = PEOPLE.flatMap((userId, i) => {
  const properties = { campaign: `c${i % 3}`, variant: i % 2 ? "new" : "control", revenue: i };
  const track = (event, day) => ({ type: "track", userId, event, properties, timestamp: `2026-03-${day}T12:00:00Z` });
  return [
    { type: "identify", userId, anonymousId: `device-${i}`, traits: { plan: "plus", tags: ["a", 1] } },
    track("view", "02"),
    track("click", "03"),
    ...(i % 4 < 3 ? [track("purchase", "10")] : []),
  ];
});

const GROUPED = { breakdown: ["campaign"], limit: 1 };
const TREND = { kind: "trend", metrics: ["view", { event: "purchase", measure: "sum", property: "revenue" }] };
const FUNNEL = { kind: "funnel", steps: ["view", { filters: [{ property: "revenue", op: "gt", value: 2 }] }] };
const TEST = { exposure: "view", metrics: ["purchase"], interval: "week", ...GROUPED };
const QUESTIONS = [
  { ...TREND, formulas: ["B / A"], ...GROUPED },
  { kind: "trend", metrics: ["veiw"] },
  { ...FUNNEL, interval: "day", ...GROUPED },
  { ...FUNNEL, count: "entries" },
  { kind: "retention", start: "view", return: "purchase", value: { measure: "count" }, ...GROUPED },
  {
    ...{ kind: "campaign", by: ["campaign"], impression: "view", click: "click", conversion: "purchase" },
    ...{ revenue: "revenue", interval: "week", limit: 1 },
  },
  { kind: "paths", start: "view", limit: 1 },
  { kind: "lifecycle", value: { measure: "sum", property: "revenue" } },
  { kind: "frequency" },
  { kind: "drivers", start: "view", goal: "purchase", observe: "0s", window: "1h", properties: ["campaign"] },
  { kind: "change", of: { kind: "funnel", steps: ["view", "purchase"], last: "7d" }, properties: ["campaign"] },
  { kind: "experiment", ...TEST, plannedPerArm: 100 },
  { kind: "bandit", ...TEST },
  { kind: "power", exposure: "view", metric: "purchase", lift: 0.1 },
  { kind: "people", of: FUNNEL, limit: 2 },
];

/** Runs `use({ call, problems, path })`. A call goes to the route of an `operationId`, and checks both directions. */
function withCheckedCalls(use) {
  return withServer(async ({ url, folder, project, keys }) => {
    await project.ingest(CALLS);
    const { token } = JSON.parse(await readFile(join(folder.path, "server.json"), "utf8"));
    // The document lets answers gain fields later. Here, a field that it lacks is a failure.
    const document = JSON.parse(await (await fetch(`${url}/api/openapi.json`)).text(), (_, value) =>
      value?.type === "object" && value.properties ? { additionalProperties: false, ...value } : value,
    );
    const ajv = new Ajv({ strict: false, validateFormats: false, inlineRefs: false, code: { optimize: false } });
    ajv.addSchema({ components: document.components }, "api");
    const problems = (schema, value) => {
      const validate = ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/')));
      return validate(value) ? [] : validate.errors;
    };
    const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, route]) => ({ path, method, ...route })),
    );

    let linkHeaders = {};
    const call = async (id, input = {}, file?) => {
      const { path, method, requestBody, responses } = routes.find(({ operationId }) => operationId === id);
      const json = requestBody?.content["application/json"];
      if (json) expect(problems(json.schema, input), `the input of ${id}`).toEqual([]);
      const reply = await fetch(`${url}${path}?${new URLSearchParams(json ? {} : input)}`, {
        method,
        headers: path.startsWith("/api/public/")
          ? linkHeaders
          : { authorization: id === "assign" ? `Basic ${btoa(`${keys.write}:`)}` : `Bearer ${token}` },
        body: json ? JSON.stringify(input) : file,
      });
      const answer = await reply.json();
      expect(reply.status, `${id}: ${answer.error?.message}`).toBe(200);
      expect.soft(problems(responses[200].content["application/json"].schema, answer), id).toEqual([]);
      if (id === "addPublicLink") linkHeaders = { "footfall-project": "default", "footfall-link": answer.secret };
      return answer;
    };
    await use({ url, keys, routes, call, problems, outside: dirname(folder.path) });
  });
}

const component = (name) => ({ $ref: `#/components/schemas/${name}` });

test("each kind's answer has its own shape in OpenAPI, and so has an error", () =>
  withCheckedCalls(async ({ url, keys, call, problems }) => {
    const kinds = questionSchema.options.map(({ shape }) => shape.kind.value);
    expect(new Set(QUESTIONS.map(({ kind }) => kind))).toEqual(new Set(kinds));

    const answers = await call("query", QUESTIONS);
    for (const answer of answers) {
      const { kind } = answer.query;
      const schema = component(`${kind[0].toUpperCase()}${kind.slice(1)}Answer`);
      expect.soft(problems(schema, answer), kind).toEqual([]);
      expect.soft(problems(component("Question"), answer.query), kind).toEqual([]);
    }

    const trend = await call("query", TREND);
    expect(problems(component("FunnelAnswer"), trend)).not.toEqual([]);
    for (const wrong of [{ buckets: [1] }, { buckets: undefined }, { extra: 1 }])
      expect(problems(component("TrendAnswer"), { ...trend, ...wrong })).not.toEqual([]);

    const headers = { authorization: `Bearer ${keys.read}` };
    const refused = await fetch(`${url}/api/query`, { method: "POST", headers, body: '{"kind": "funnel"}' });
    expect(refused.status).toBe(400);
    expect(problems(component("Error"), await refused.json())).toEqual([]);
  }));

test("every operation is in OpenAPI, and answers have the shapes that it gives", () =>
  withCheckedCalls(async ({ routes, call, outside }) => {
    expect(routes.map(({ operationId }) => operationId)).toEqual(expect.arrayContaining(Object.keys(OPERATIONS)));

    await call("addRollup", { name: "Daily", dimensions: ["campaign"] });
    const question = await call("addQuestion", { name: "Sales", report: { question: TREND } });
    const { id: boardId } = await call("addBoard", { name: "Shop", questionIds: [question.id] });
    const rule = { type: "question", questionId: question.id, condition: { type: "threshold", below: 1 } };
    await call("previewAlert", { rule });
    await call("addAlert", { rule });
    await call("addNote", { boardId, text: "Weekly" });
    await call("setBoard", { id: boardId, settings: { dates: "all", filters: [{ property: "campaign", op: "set" }] } });
    await call("addPublicLink", { boardId });
    await call("publicLink", { boardId });
    await call("publicCard", { id: question.id });
    await call("sql", {
      query: "SELECT event, count(*), [1, 2] AS list, {'a': NULL} AS struct FROM events GROUP BY 1",
    });
    await call("exportView", { out: join(outside, "events.csv") });
    await call("exportRegisters", { out: join(outside, "registers.csv"), by: ["day"] });

    const name = "Checkout";
    await call("addExperiment", { name, mode: "bandit", arms: [{ name: "a" }, { name: "b" }], metrics: ["purchase"] });
    await call("startExperiment", { name });
    await call("assign", { experiment: name, userId: "user-1" });
    await call("updateBandit", { name });
    await call("endExperiment", { name, winner: "b" });

    const upload = await call("receiveUpload", { name: "a.csv" }, "user,time,event\nann,2026-03-04,view\nbob,?,view\n");
    await call("previewUpload", { id: upload.id });
    const imported = await call("importUploads", { ids: [upload.id], options: { skipBadRows: true } });
    await call("undoImport", { id: imported.id, dryRun: true });
    const deletion = await call("deleteEvents", { names: ["click"], confirm: true });
    await call("emptyTrash");
    await call("undoDeletion", { id: deletion.id, dryRun: true });

    await call("person", { id: "user-1" });
    await call("searchKeys", { unit: "campaign", limit: 1 });
    await call("record", { unit: "campaign", key: "c1" });
    await call("merge", { userIds: ["user-1", "user-2"] });
    await call("unlink", { from: "user-1", to: "user-2" });
    await call("exportPerson", { userIds: ["user-3"] });
    await call("erase", { userIds: ["user-3", "nobody"], dryRun: true });
    await writeFile(join(outside, "accounts.csv"), "id,tier\nacme,gold");
    await call("importFiles", { inputs: [{ path: join(outside, "accounts.csv") }], options: { records: "company" } });
    await call("eraseRecord", { unit: "company", key: "acme", dryRun: true });
    await call("blockNames", { names: ["noise"] });
    await call("compact");
    await call("backup", { path: join(outside, "backup") });
    await call("check");
    await call("previewRemoval", { name: "default" });

    const lists = routes.filter(
      ({ method, operationId, parameters = [] }) =>
        method === "get" && operationId && !parameters.some((p) => p.required),
    );
    expect(lists.length).toBeGreaterThan(15);
    for (const { operationId } of lists) await call(operationId);
  }));
