import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { withTempFolder } from "./temp-project.ts";

const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");

/** The built command line, run in a folder of its own. */
class Shell {
  folder;
  data;
  #servers = [];

  constructor(folder) {
    this.folder = folder;
    this.data = join(folder, "data");
  }

  spawn(args, env = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("FOOTFALL_"));
    return spawn(process.execPath, [MAIN, ...args], {
      cwd: this.folder,
      env: { ...Object.fromEntries(inherited), FOOTFALL_DATA: this.data, ...env },
    });
  }

  /** `command` is a list of arguments, or one text that splits on spaces. */
  async run(command, stdin = "", env = {}) {
    const child = this.spawn(typeof command === "string" ? command.split(" ") : command, env);
    // A command that never reads its input may be gone before it is written.
    child.stdin.on("error", () => {}).end(stdin);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    return { status, stdout, stderr };
  }

  /** The output of a command that must succeed. */
  async output(command, stdin) {
    const { status, stdout, stderr } = await this.run(command, stdin);
    if (status !== 0) throw new Error(`"${command}" exited with ${status}: ${stderr}`);
    return stdout;
  }

  async json(command, stdin) {
    return JSON.parse(await this.output(`${command} --json`, stdin));
  }

  /** Starts a server on a free port, and resolves once it says where it is. */
  async serve(args = [], env = {}) {
    const child = this.spawn(["serve", "--port", "0", ...args], env);
    const server = { stdout: "", stderr: "", url: "", pid: child.pid };
    const exited = once(child, "close");
    server.stop = async (signal = "SIGTERM") => {
      child.kill(signal);
      return (await exited)[0];
    };
    this.#servers.push(server);
    child.stderr.on("data", (chunk) => {
      server.stderr += chunk;
    });
    await new Promise((resolve, reject) => {
      child.stdout.on("data", (chunk) => {
        server.stdout += chunk;
        if (server.stdout.includes("Footfall is at")) resolve(undefined);
      });
      exited.then(() => reject(new Error(`The server exited: ${server.stderr}`)));
    });
    server.url = JSON.parse(await readFile(join(this.data, "server.json"), "utf8")).url;
    return server;
  }

  async stopServers() {
    for (const server of this.#servers) await server.stop("SIGKILL");
  }
}

export function withShell(use) {
  return withTempFolder(async (folder) => {
    const shell = new Shell(folder);
    try {
      return await use(shell);
    } finally {
      await shell.stopServers();
    }
  });
}
