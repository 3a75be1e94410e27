import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";

export const SHOP = "http://www.shop.test";
export const FOOTFALL = "http://footfall.test";
/** Where this proxy says that the browser is. Nothing is sent there. */
const IN_GERMANY = "141.20.1.7";

/**
 * The browser's proxy, and so its whole network: the shop's files, Footfall on another origin, and nothing else.
 * It also sees what a page sends while it unloads, which the browser's own reports miss.
 */
export class Network {
  /** The shop's files by path. Any other path is the page at "/". */
  files = {};
  /** Requests for any other host. All are refused. */
  strays = [];
  /** Each POST to Footfall: `{ path, headers, body, time, status }`. */
  posts = [];
  preflights = 0;
  /**
   * Called for each POST. It may return `{ status, headers }` to answer in Footfall's place, with `isStored` if
   * Footfall is to get the calls all the same. Status 0 cuts the connection.
   */
  interfere = () => undefined;
  #footfallUrl;
  #server = createServer((request, reply) => this.#route(request, reply).catch(() => reply.destroy()));

  constructor(footfallUrl) {
    this.#footfallUrl = footfallUrl;
    this.#server.on("connect", (request, socket) => {
      this.strays.push(request.url);
      socket.destroy();
    });
  }

  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  async #route(request, reply) {
    const url = new URL(request.url);
    if (url.origin === FOOTFALL) return this.#answerAsFootfall(request, url, reply);
    if (url.hostname.endsWith(".shop.test")) {
      const type = url.pathname.endsWith(".js") ? "text/javascript" : "text/html";
      reply.writeHead(200, { "content-type": `${type}; charset=utf-8` });
      return reply.end(this.files[url.pathname] ?? this.files["/"]);
    }
    this.strays.push(request.url);
    reply.writeHead(403).end();
  }

  async #answerAsFootfall(request, url, reply) {
    const body = await buffer(request);
    const post = { path: url.pathname, headers: request.headers, body, time: performance.now() };
    const fault = request.method === "POST" ? this.interfere(post) : undefined;
    // Asked even when its answer is replaced, so that the CORS headers are its own.
    const answer = await this.#forward(request, url, fault && !fault.isStored ? Buffer.alloc(0) : body);
    const answerBody = await buffer(answer);
    if (request.method === "POST") this.posts.push({ ...post, status: fault?.status ?? answer.statusCode });
    if (request.method === "OPTIONS") this.preflights++;
    if (!fault) return reply.writeHead(answer.statusCode, answer.headers).end(answerBody);
    if (fault.status === 0) return reply.destroy();
    const cors = Object.entries(answer.headers).filter(([name]) => name.startsWith("access-control-"));
    reply.writeHead(fault.status, { ...Object.fromEntries(cors), ...fault.headers }).end();
  }

  async #forward({ method, headers }, { pathname, search }, body) {
    const options = {
      method,
      headers: { ...headers, "content-length": body.length, "x-forwarded-for": IN_GERMANY },
      agent: false,
    };
    const [answer] = await once(httpRequest(this.#footfallUrl + pathname + search, options).end(body), "response");
    return answer;
  }
}
