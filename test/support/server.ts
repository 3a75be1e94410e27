import { join } from "node:path";
import { Folder } from "../../src/index.ts";
import { startServer } from "../../src/server/server.ts";
import { withTempFolder } from "./temp-project.ts";

/** Runs `use({ url, link, folder, project, keys })` with a server in this process, on a free loopback port. */
export function withServer(use, options = {}) {
  return withTempFolder(async (path) => {
    const folder = await Folder.open(join(path, "data"), { threads: 1 });
    await folder.addProject("default");
    const server = await startServer(folder, { host: "127.0.0.1", port: 0, ...options });
    try {
      return await use({
        url: server.url,
        link: server.link,
        folder,
        project: folder.project("default"),
        keys: folder.keys("default"),
      });
    } finally {
      await server.close();
      await folder.close();
    }
  });
}

/** A POST if there is a body, else a GET. */
export async function callApi(url, key, body?) {
  const reply = await fetch(url, {
    method: body === undefined ? "GET" : "POST",
    headers: key ? { authorization: `Bearer ${key}` } : {},
    body: typeof body === "object" ? JSON.stringify(body) : body,
  });
  return { status: reply.status, body: await reply.json() };
}

export function tokenIn(link) {
  return link.split("?link=")[1];
}

/** Calls the server as the dashboard does, and keeps its cookies. */
export class Browser {
  url;
  cookie;

  constructor(url, cookie = "") {
    this.url = url;
    this.cookie = cookie;
  }

  static async signedIn(url, proof) {
    const browser = new Browser(url);
    const { status } = await browser.call("/api/session", proof);
    if (status !== 200) throw new Error(`Signing in gave ${status}.`);
    return browser;
  }

  /** A POST if there is a body, else a GET. */
  async call(path, body?, headers = {}) {
    const reply = await fetch(this.url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { "footfall-dashboard": "1", cookie: this.cookie, ...headers },
      body: JSON.stringify(body),
    });
    const pairs = [...this.cookie.split("; "), ...reply.headers.getSetCookie().map((line) => line.split(";")[0])];
    this.cookie = [...new Map(pairs.filter(Boolean).map((pair) => [pair.split("=")[0], pair])).values()].join("; ");
    return { status: reply.status, headers: reply.headers, body: await reply.json() };
  }

  async access() {
    return (await this.call("/api/session")).body.access;
  }
}
