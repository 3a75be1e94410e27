import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";

const API = { saslHandshake: 17, apiVersions: 18, saslAuthenticate: 36 };
const AUTHENTICATION_FAILED = 58;

const int16 = (...values) => Buffer.from(Int16Array.from(values).buffer).swap16();
const int32 = (value) => Buffer.from(Int32Array.of(value).buffer).swap32();
const framed = (body) => Buffer.concat([int32(body.length), body]);
const addressBytes = (port) => Buffer.concat([Buffer.from("127.0.0.1"), int32(port)]);

/** A self-signed certificate for 127.0.0.1, as the paths of its two files. */
export function makeCertificate(folder, name) {
  const [cert, key] = [join(folder, `${name}.pem`), join(folder, `${name}.key`)];
  const fixed = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...fixed.split(" "), "-subj", `/CN=${name}`, "-out", cert, "-keyout", key], {
    stdio: "pipe",
  });
  return { cert, key };
}

function onFrames(socket, handle) {
  let held = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readInt32BE(0)) {
      const end = 4 + held.readInt32BE(0);
      handle(held.subarray(4, end));
      held = held.subarray(end);
    }
  });
}

/** Adds the two SASL calls, version 0 of the second, to a reply to ApiVersions. */
function offerSasl(reply) {
  const offered = int16(API.saslHandshake, 1, 1, API.saslAuthenticate, 0, 0);
  return Buffer.concat([reply.subarray(0, 6), int32(reply.readInt32BE(6) + 2), offered, reply.subarray(10)]);
}

/**
 * Stands before a mock cluster of one broker, and adds what that lacks: TLS with client certificates, SASL PLAIN,
 * and outages. `mode` is `open`, `closed` (it hangs up) or `silent` (it never replies).
 */
export async function startGateway(broker, { tls = undefined, login = undefined } = {}) {
  const brokerPort = Number(broker.split(":")[1]);
  const clients = new Set();
  const gateway = { address: "", mode: "open", clients };

  const serve = (client) => {
    if (gateway.mode === "closed") return client.destroy();
    const upstream = connect(brokerPort, "127.0.0.1");
    clients.add(client);
    for (const socket of [client, upstream]) {
      socket.on("error", () => {});
      socket.on("close", () => {
        clients.delete(client);
        client.destroy();
        upstream.destroy();
      });
    }
    let isLoggedIn = !login;
    let versionsId = -1;
    onFrames(client, (request) => {
      const api = request.readInt16BE(0);
      const reply = (...parts) => client.write(framed(Buffer.concat([request.subarray(4, 8), ...parts])));
      if (gateway.mode === "silent") return;
      if (api === API.apiVersions) versionsId = request.readInt32BE(4);
      if (api === API.saslHandshake) reply(int16(0), int32(1), int16(5), Buffer.from("PLAIN"));
      else if (api === API.saslAuthenticate) {
        isLoggedIn = request.toString().endsWith(`\0${login.user}\0${login.password}`);
        reply(int16(isLoggedIn ? 0 : AUTHENTICATION_FAILED, -1), int32(0));
      } else if (isLoggedIn || api === API.apiVersions) upstream.write(framed(request));
      else client.destroy();
    });
    onFrames(upstream, (reply) => {
      // The broker names itself in its metadata, which would lead the client round the gateway.
      const at = reply.indexOf(addressBytes(brokerPort));
      if (at >= 0) addressBytes(server.address().port).copy(reply, at);
      const isVersions = reply.readInt32BE(0) === versionsId && reply.readInt16BE(4) === 0;
      client.write(framed(login && isVersions ? offerSasl(reply) : reply));
    });
  };

  const pems = tls && { cert: readFileSync(tls.cert), key: readFileSync(tls.key), ca: readFileSync(tls.clientCert) };
  const server = tls ? createTlsServer({ ...pems, requestCert: true }, serve) : createServer(serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  gateway.address = `127.0.0.1:${server.address().port}`;
  gateway.cut = () => {
    gateway.mode = "closed";
    for (const client of clients) client.destroy();
  };
  onTestFinished(() => {
    gateway.cut();
    server.close();
  });
  return gateway;
}
