import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Folder } from "../../src/index.ts";
import { withShell } from "../support/cli.ts";
import { callApi } from "../support/server.ts";
import { PASSWORD } from "../support/team.ts";

async function withFolder(path, use) {
  const folder = await Folder.open(path, { threads: 1 });
  try {
    return await use(folder);
  } finally {
    await folder.close();
  }
}

test("members, tokens and the log are kept from the command line, and come back from a backup", () =>
  withShell(async (shell) => {
    const email = "analyst@example.com";
    const { token } = await shell.json("tokens add deploy --role analyst");
    await shell.output("projects add other");
    await shell.output("tokens add elsewhere --role admin --project other");
    const { link } = await shell.json(`members invite ${email} --role analyst`);
    expect(await shell.output("members")).toMatch(/analyst@example.com +analyst +invited, until/);
    await withFolder(shell.data, ({ accounts }) => accounts.join(link.split("=")[1], { password: PASSWORD }));
    expect((await shell.run("tokens add more")).stderr).toContain("--role");
    await shell.output("backup copy");
    await shell.output(`members remove ${email}`);
    await shell.output("backup copy");

    const restored = await shell.run("restore copy --generation 1 --only default --data restored");
    expect(restored.stdout + restored.stderr).toContain(`and is back: ${email} as analyst in "default".`);
    await withFolder(join(shell.folder, "restored"), async (folder) => {
      expect(await folder.accounts.withPassword(email, PASSWORD)).toMatchObject({ email });
      await folder.addProject("other");
    });
    expect(await shell.json("tokens --data restored --project other")).toEqual([]);
    const { entries } = await shell.json("audit --data restored");
    expect(entries.map(({ what }) => what)).toEqual([
      "Restored generation 1 of a backup",
      `Removed ${email}`,
      "Backed up generation 1",
      "Joined as analyst",
      `Invited ${email} as analyst`,
      'Made the token "deploy", as analyst',
    ]);

    const original = shell.data;
    shell.data = join(shell.folder, "restored");
    const { url } = await shell.serve();
    expect((await callApi(`${url}/api/people`, token)).status).toBe(200);
    expect(await shell.output(`members reset ${email}`)).toContain(`${url}/#/default/?reset=`);
    await shell.output("tokens revoke deploy");
    expect((await callApi(`${url}/api/people`, token)).status).toBe(401);

    shell.data = original;
    const copies = join(shell.folder, "copy/_audit");
    const [older, newer] = (await readdir(copies)).sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
    await writeFile(join(copies, newer), "damaged");
    const checked = await shell.run("check copy");
    expect(checked.stdout + checked.stderr).toContain(newer);
    const again = await shell.run("restore copy --data again");
    expect(again.stdout + again.stderr).toContain("The audit log of generation 2 is damaged");
    expect(await shell.output("audit Joined --data again")).toContain("Joined as analyst");
    await shell.output("backup copy --keep 1");
    expect(await readdir(copies)).toHaveLength(1);
    expect(await readdir(copies)).not.toContain(older);
  }));
