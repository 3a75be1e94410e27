// Stand-ins for what messages are sent to. Each listens on loopback, and closes when its test ends.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** `answer(reply, request)` may be replaced. By default it gives 200. */
export async function webhookReceiver(answer = (reply, _request) => void reply.end()) {
  const receiver = { requests: [], connections: 0, answer, port: 0, url: "" };
  const server = createServer(async (request, reply) => {
    const body = await text(request);
    const received = { path: request.url, headers: request.headers, body, json: JSON.parse(body) };
    receiver.requests.push(received);
    receiver.answer(reply, received);
  }).on("connection", () => receiver.connections++);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  receiver.port = server.address().port;
  receiver.url = `http://127.0.0.1:${receiver.port}`;
  return receiver;
}

/** `options` are those of `smtp-server`. It takes any login, unless they say otherwise. */
export async function mailReceiver(options = {}) {
  const { SMTPServer } = await import("smtp-server");
  const receiver = { mails: [], logins: [], smtp: { host: "127.0.0.1", port: 0, from: "footfall@example.com" } };
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 1,
    disabledCommands: ["STARTTLS"],
    onAuth({ username, password }, _, done) {
      receiver.logins.push([username, password]);
      done(password === "wrong" ? new Error(`No login with ${password}`) : null, { user: username });
    },
    onData(stream, { envelope }, done) {
      const to = envelope.rcptTo.map(({ address }) => address);
      buffer(stream).then((bytes) => done(void receiver.mails.push({ to, ...parseMail(bytes.toString("latin1")) })));
    },
    ...options,
  }).on("error", () => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  receiver.smtp.port = server.server.address().port;
  return receiver;
}

function parseMail(raw) {
  const split = (part) => /^(.*?)\r\n\r\n(.*)$/s.exec(part).slice(1);
  const [head, body] = split(raw);
  const [text, html] = body
    .split(`--${/boundary="(.+)"/.exec(head)[1]}`)
    .slice(1, 3)
    .map(split)
    .map(([partHead, content]) => {
      if (partHead.includes("base64")) return Buffer.from(content, "base64").toString();
      if (!partHead.includes("quoted-printable")) return content;
      const bytes = content.replaceAll("=\r\n", "").replace(/=(..)/g, (_, hex) => String.fromCharCode(`0x${hex}`));
      return Buffer.from(bytes, "latin1").toString();
    });
  return { headers: head.replace(/\r\n[ \t]/g, " ").split("\r\n"), text: text.replaceAll("\r", ""), html };
}
