// It is here because it needs OpenSSL, and a process of its own to trust a certificate.
import { readFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { makeCertificate } from "../kafka/gateway.ts";
import { withShell } from "../support/cli.ts";
import { listen } from "../support/openid.ts";

test("a webhook is sent over HTTPS, and only to a certificate that is trusted", () =>
  withShell(async (shell) => {
    const { cert, key } = makeCertificate(shell.folder, "receiver");
    const signatures = [];
    const receive = (request, reply) => {
      signatures.push(request.headers["webhook-signature"]);
      reply.end();
    };
    const port = await listen(receive, { cert: await readFile(cert), key: await readFile(key) });
    const allowed = { FOOTFALL_ALLOW_WEBHOOKS_TO: "loopback" };
    await shell.run(`destinations add ours webhook https://127.0.0.1:${port}/hook`, "", allowed);

    const untrusted = await shell.run("destinations test ours", "", allowed);
    expect(untrusted.stdout + untrusted.stderr).toContain("SELF_SIGNED");
    expect(signatures).toEqual([]);
    expect((await shell.run("destinations test ours", "", { ...allowed, NODE_EXTRA_CA_CERTS: cert })).status).toBe(0);
    expect(signatures).toEqual([expect.stringMatching(/^v1,/)]);
  }));
