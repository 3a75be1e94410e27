import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { previewFile } from "../../src/sources/files/preview.ts";
import { listRejects } from "../../src/store/imports/import-log.ts";
import { projectForEachTest } from "./harness.ts";

const project = projectForEachTest();
const FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0";
const ANN = "203.0.113.9";

function line(request, { from = "-", status = 200, client = ANN, agent = FIREFOX, user = "-", minute = 0 } = {}) {
  return `${client} - ${user} [02/Mar/2026:02:0${minute}:00 -0800] "${request} HTTP/1.1" ${status} 512 "${from}" "${agent}"\n`;
}

const VISIT = [
  line("GET /?utm_source=mail&token=hunter2", { from: "https://www.search.example/" }),
  line("GET /logo.png", { from: "https://shop.example/" }),
  line("GET /api/cart", { from: "https://shop.example/" }),
  line(String.raw`GET /caf\xC3\xA9`, { from: "https://shop.example/", status: 304, minute: 1 }),
  line("POST /cart", { minute: 2 }),
  line("GET /old", { status: 301 }),
  line("GET /gone", { status: 404 }),
  line("GET /", { agent: "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)" }),
  line("GET /", { agent: "curl/8.5.0" }),
  `${ANN} - - [02/Mar/2026:02:03:00 -0800] "\\x16\\x03\\x01" 400 157 "-" "-"\n`,
  line("GET /?ip=2001:db8::7", { client: "2001:db8::7", minute: 4 }),
].join("");

test.each([
  ["as it is", VISIT],
  ["gzipped", gzipSync(VISIT)],
  ["saved on Windows", `\ufeff${VISIT.replaceAll("\n", " \r\n\r\n")}`],
])("a combined log %s gives its page views", async (_, content) => {
  const report = await project.import(content);
  const events = await project.events();
  expect(events).toMatchObject([
    { name: "page", time: "2026-03-02T10:00:00.000Z", properties: { path: "/", utm_source: "mail" } },
    { time: "2026-03-02T10:01:00.000Z", anonymous: events[0].anonymous, properties: { path: "/café" } },
    { time: "2026-03-02T10:04:00.000Z", anonymous: expect.not.stringMatching(events[0].anonymous) },
  ]);
  expect(events.map(({ properties }) => properties.referrer_domain)).toEqual([
    "www.search.example",
    undefined,
    undefined,
  ]);
  expect(JSON.stringify(events)).not.toMatch(/203\.0\.113|db8:|hunter2/);
  expect(report.files).toMatchObject([{ format: "access log", rows: 11 }]);
  expect(report.warnings).toEqual([
    expect.stringContaining(
      "2 requests for files or APIs; 1 request other than GET; 3 requests with an error or a redirect; 2 requests from crawlers",
    ),
  ]);
});

test("the common format has no browser, and may have a user", async () => {
  const content = `${ANN} - ann [02/Mar/2026:15:30:00 +0530] "GET /docs/v1.2 HTTP/1.0" 200 -\n`;
  expect(await project.read(content, { eventName: "view" })).toMatchObject([
    { name: "view", time: "2026-03-02T10:00:00.000Z", user: "ann", properties: { path: "/docs/v1.2" } },
  ]);
});

test("a virtual host is the site, and a proxy's header names the visitor", async () => {
  const proxied = (forwarded) =>
    `shop.example:443 ${line("GET /a", { client: "10.0.0.1", from: "https://www.shop.example/" }).trim()} "${forwarded}" 0.004\n`;
  const events = await project.read(proxied(`${ANN}, 10.0.0.2`) + proxied("198.51.100.4") + proxied(ANN));
  expect(events.map(({ anonymous }) => anonymous === events[0].anonymous)).toEqual([true, false, true]);
  expect(events[0].properties).toEqual({
    host: "shop.example",
    url: "/a",
    path: "/a",
    referrer: "https://www.shop.example/",
    ...{ browser: "Firefox", os: "Linux", device: "desktop" },
  });
});

test("an address in the place of the host, the user or the referrer is not stored either", async () => {
  const events = await project.read(
    `${ANN} ${line("GET /", { client: "10.0.0.1" })}${line("GET /a", { user: `- ${ANN}`, from: `http://${ANN}/` })}`,
  );
  expect(events).toMatchObject([{ user: undefined }, { user: undefined, anonymous: events[0].anonymous }]);
  expect(JSON.stringify(events)).not.toContain(ANN);
});

test("a second arrival from a search engine does not make that the site, and --site names it", async () => {
  const content = ["/", "/a"].map((path) => line(`GET ${path}`, { from: "https://search.example/" })).join("");
  const domains = async (...how) => (await project.read(...how)).map(({ properties }) => properties.referrer_domain);
  expect(await domains(content)).toEqual(["search.example", "search.example"]);
  expect(await domains(content.replaceAll("2026", "2025"), { site: "www.search.example" })).toEqual([
    undefined,
    undefined,
  ]);
});

test("a log that has grown adds only its new lines, under the same visitor, and equal lines are separate views", async () => {
  const first = line("GET /").repeat(2);
  await project.import(first);
  expect(await project.import(first + line("GET /a", { from: "https://shop.example/", minute: 1 }))).toMatchObject({
    events: 1,
  });
  const events = await project.events();
  expect([events.length, new Set(events.map(({ anonymous }) => anonymous)).size]).toEqual([3, 1]);
});

test("a damaged line is a bad row, and is kept without its address", async () => {
  const content = `${VISIT}${line("GET /?token=hunter2").slice(0, 70)}\n2001:db8::7 - - [02/Mar\n`;
  await expect(project.import(content)).rejects.toThrow(/line 12: "\[removed\] - - .* log format/);
  const { id } = await project.import(content, { skipBadRows: true });
  const { rejects } = await project.store.catalog.read(({ db }) => listRejects(db, 9, id));
  expect(rejects).toHaveLength(2);
  expect(JSON.stringify(rejects)).not.toMatch(/203\.0\.113|db8|hunter2/);
});

test("a log's preview needs no roles, and a table's options are refused", async () => {
  await project.write("access.log", VISIT.repeat(200));
  const input = { path: join(project.folder, "access.log"), name: "access.log" };
  const preview = await previewFile(project.store.catalog, input, {}, { timezone: "UTC" });
  expect(preview).toMatchObject({ kind: "records", format: "access log", lacksHeader: false, problem: null });
  expect(preview.rows[1]).toEqual(["2026-03-02T10:00:00.000Z", "GET /logo.png", "200", "https://shop.example/", "no"]);
  await expect(project.import(VISIT, { user: "ip" })).rejects.toThrow("--user is for tables");
});
