import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { track } from "../support/calls.ts";
import { withShell } from "../support/cli.ts";
import { jsonLines } from "../support/temp-project.ts";

const NAME = "für 5 €";
const ENCODINGS = {
  "utf-16le": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "windows-1252": (text) => Buffer.from(text.replace("€", "\x80"), "latin1"),
};

test.for(Object.entries(ENCODINGS))("text in %s is refused until its encoding is named", ([encoding, bytesOf]) =>
  withShell(async (shell) => {
    await shell.output("import -", jsonLines([track("ann", NAME, "2026-03-02T10:00:00Z")]));
    const read = async (command, text) => {
      expect(await shell.run(command, bytesOf(text))).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(/from stdin: it is not valid utf-8 text.*--encoding/),
      });
      return shell.json(`${command} --encoding ${encoding}`, bytesOf(text));
    };
    const definitions = { events: { paid: { description: NAME } } };
    await read("definitions apply -", JSON.stringify(definitions));
    expect(await shell.json("definitions export")).toEqual(definitions);
    expect(await read("query", `{"kind": "trend", "metrics": ["${NAME}"]}`)).toMatchObject({ metrics: [{ total: 1 }] });
    expect(await read("delete --names-from -", `${NAME}\r\n`)).toMatchObject({ events: 1 });
    expect(await read("sql", `SELECT '${NAME}'`)).toMatchObject({ rows: [[NAME]] });
  }),
);

test("a syntax error names the file, and the line or the text around it", () =>
  withShell(async (shell) => {
    const errorOf = async (text) => {
      await writeFile(join(shell.folder, "d.json"), text);
      return (await shell.run("definitions apply d.json")).stderr;
    };
    expect(await errorOf('{\r\n  "events": {},\r\n}\r\n')).toMatch(/from d\.json: .* on line 3\n$/);
    const inList = await errorOf('{\r\n  "leaveOut": [\r\n    {},\r\n  ]\r\n}\r\n');
    expect(inList).toMatch(/^footfall: Cannot read JSON definitions from d\.json: [^\\\n]+\n$/);
  }));
