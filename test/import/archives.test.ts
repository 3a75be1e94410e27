import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { projectForEachTest } from "./harness.ts";
import { days, workbook } from "./workbook.ts";

const project = projectForEachTest();

const HEADER = ["User ID", "Time", "Event"];
/** 2024-01-31 */
const DAY = 45_322;
const rowsOf = (user) => [HEADER, [user, days(DAY), "view"]];
const csvOf = (user) => Buffer.from(`user_id,time,event\n${user},2024-01-31,view\n`);
const zipOf = (files, options?) => Buffer.from(zipSync(files, options));
const usersIn = async (content, options?) => (await project.read(content, options)).map(({ user }) => user);

test("a sheet gives its cells' values: dates as they are shown, numbers without noise, and text as typed", async () => {
  const rows = [
    ["Orders in January"],
    [],
    [...HEADER, "usd", "sku", "gift", "note"],
    [17850, days(DAY + 10 / 24), "buy", 0.1 + 0.2, "007", true, 'a, "b"\nc'],
    [],
    ["007", "2024-01-31 10:05", "buy", 1234.5, 7, false, null],
  ];
  expect(await project.read(workbook({ Orders: rows }), { timezone: "Europe/Oslo" })).toEqual([
    {
      name: "buy",
      time: "2024-01-31T09:00:00.000Z",
      user: "17850",
      properties: { usd: 0.3, sku: "007", gift: true, note: 'a, "b"\nc' },
    },
    { name: "buy", time: "2024-01-31T09:05:00.000Z", user: "007", properties: { usd: 1234.5, sku: 7, gift: false } },
  ]);
});

test.each([
  ["", 0],
  ['date1904="1"', 1_462],
  ['date1904="true"', 1_462],
])("a date and a time of day in two columns are read together, with the setting '%s'", async (settings, fewerDays) => {
  const rows = [
    ["user", "date", "time", "event"],
    ["ann", days(DAY - fewerDays), days(14 / 24 + 5 / 1440), "view"],
  ];
  expect(await project.read(workbook({ Sheet1: rows }, settings))).toMatchObject([
    { time: "2024-01-31T14:05:00.000Z" },
  ]);
});

test("a duration, a fraction of three digits and a time in microseconds keep their values", async () => {
  const rows = [
    [...HEADER, "took", "kg"],
    ["ann", 1_706_695_200_000_000, "ship", days(1.5), 1.234],
  ];
  expect(await project.read(workbook({ Sheet1: rows }))).toMatchObject([
    { time: "2024-01-31T10:00:00.000Z", properties: { took: "36:00:00", kg: 1.234 } },
  ]);
});

test("an id that the spreadsheet has rounded is a bad row, on the sheet's own line", async () => {
  await expect(project.import(workbook({ Sheet1: rowsOf(2.05301355563188e18) }))).rejects.toThrow(
    /line 2.*has rounded this id/,
  );
});

test("numbers typed as text with a decimal comma do not change the real ones", async () => {
  const rows = [
    [...HEADER, "usd"],
    ["a", days(DAY), "buy", 1.234],
    ["b", days(DAY), "buy", "1,5"],
    ["c", days(DAY), "buy", 2.5],
  ];
  await expect(project.import(workbook({ Sheet1: rows }))).rejects.toMatchObject({ code: "ambiguous_number" });
  const events = await project.read(workbook({ Sheet1: rows }), { decimal: "," });
  expect(events.map(({ properties }) => properties.usd)).toEqual([1.234, 1.5, 2.5]);
});

test("the one sheet with the columns is read, and a choice among several is the user's", async () => {
  const report = await project.import(workbook({ Notes: [["Made on Monday"]], Data: rowsOf("ann"), Empty: [] }));
  expect(report).toMatchObject({
    events: 1,
    files: [{ name: 'file, sheet "Data"', format: "Excel" }],
    warnings: [expect.stringContaining('"Notes"')],
  });
  const both = workbook({ 2023: rowsOf("bob"), 2024: rowsOf("cat") });
  await expect(project.import(both)).rejects.toThrow('has the sheets "2023", "2024". Pass --sheet');
  await expect(project.import(both, { sheet: "2025" })).rejects.toMatchObject({ code: "bad_option" });
  expect(await usersIn(both, { sheet: "2024" })).toEqual(["cat"]);
  expect(await usersIn(both, { sheet: "*", source: "again" })).toEqual(["bob", "cat"]);
});

test("a zip archive is read as a folder would be", async () => {
  const archive = zipOf({
    "b/country=DE/rows.csv.gz": gzipSync(csvOf("bob")),
    "a.csv": csvOf("ann"),
    "c.xlsx": workbook({ Sheet1: rowsOf("cat") }),
    "README.txt": Buffer.from("Hello"),
  });
  expect((await project.read(archive)).map(({ user, properties }) => [user, properties])).toEqual([
    ["ann", {}],
    ["bob", { country: "DE" }],
    ["cat", {}],
  ]);
});

test.each([
  ["is cut short", zipOf({ "a.csv": csvOf("ann") }).subarray(0, 60), "cannot be read as a zip archive"],
  [
    "has a flipped bit",
    Buffer.from(
      zipOf({ "a.csv": csvOf("ann") }, { level: 0 })
        .toString("latin1")
        .replace("ann", "anm"),
      "latin1",
    ),
    "a.csv has the wrong checksum",
  ],
  ["holds another", zipOf({ "inner.zip": zipOf({ "a.csv": csvOf("ann") }) }), "an archive in an archive"],
  ["holds nothing", zipOf({}), "no files to import"],
  ["is an OpenDocument file", zipOf({ mimetype: Buffer.from("spreadsheet") }), "Save it as .xlsx or CSV"],
  [
    "is a broken workbook",
    workbook({ Sheet1: '<worksheet><sheetData><row r="1"><c r="A1" t="s"><v>9</v></c></row></sheetData></worksheet>' }),
    "cannot be read as a workbook",
  ],
])("an archive that %s is refused with the cause", async (_, content, cause) => {
  await expect(project.import(content)).rejects.toThrow(cause);
});
