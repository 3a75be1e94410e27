import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import S3rver from "s3rver";

export const S3_KEY = "S3RVER";
export const BUCKET = "analytics";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** An S3 server on loopback, with one bucket. It can be stopped and started again on the same port. */
export class S3Server {
  #server;

  constructor(folder, port) {
    this.folder = folder;
    this.port = port;
    this.endpoint = `http://127.0.0.1:${port}`;
    /** Everything is given, so that the SDK looks nowhere else. */
    this.environment = {
      AWS_ENDPOINT_URL_S3: this.endpoint,
      AWS_REGION: "us-east-1",
      AWS_ACCESS_KEY_ID: S3_KEY,
      AWS_SECRET_ACCESS_KEY: S3_KEY,
      AWS_EC2_METADATA_DISABLED: "true",
    };
  }

  static async start(folder) {
    await mkdir(join(folder, BUCKET), { recursive: true });
    const server = new S3Server(folder, await freePort());
    await server.resume();
    return server;
  }

  async resume() {
    this.#server = new S3rver({
      address: "127.0.0.1",
      port: this.port,
      directory: this.folder,
      silent: true,
      vhostBuckets: false,
    });
    await this.#server.run();
  }

  async stop() {
    const server = this.#server;
    this.#server = undefined;
    const closed = server?.close();
    server?.httpServer?.closeAllConnections();
    await closed;
  }
}
