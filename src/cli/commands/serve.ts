import { once } from "node:events";
import { type Command, Option } from "commander";
import { Folder } from "../../library/folder.ts";
import { FootfallError } from "../../model/errors.ts";
import { commonOf } from "../command.ts";
import { DEFAULT_PROJECT, enter } from "../door.ts";
import { print, say } from "../output.ts";
import { renderFunnel } from "../render/funnel.ts";
import { parseCount } from "../shorthand.ts";

interface ServeOptions {
  readonly host: string;
  readonly port: number;
  readonly demo?: boolean;
}

const KEY_VARIABLES = {
  write: "FOOTFALL_WRITE_KEY",
  read: "FOOTFALL_READ_KEY",
  secret: "FOOTFALL_SECRET_KEY",
} as const;

export function addServeCommand(program: Command): void {
  program
    .command("serve")
    .description("serve the HTTP API; other commands then go through it")
    .addOption(new Option("--port <port>", "the port").env("FOOTFALL_PORT").default(4400).argParser(parseCount))
    .addOption(new Option("--host <host>", "the address to listen on").env("FOOTFALL_HOST").default("127.0.0.1"))
    .option("--demo", "add a separate project of generated shop traffic")
    .action(async (options: ServeOptions, command: Command) => {
      const common = commonOf(command);
      const folder = await enter(common);
      if (!(folder instanceof Folder)) {
        throw new FootfallError("already_serving", `A server at ${folder.url} already holds ${common.data}.`, {
          kind: "busy",
        });
      }
      try {
        await folder.addProject(common.project);
        await serve(folder, options);
      } finally {
        await folder.close();
      }
    });
}

async function serve(folder: Folder, options: ServeOptions): Promise<void> {
  for (const kind of ["write", "read", "secret"] as const) {
    const key = process.env[KEY_VARIABLES[kind]];
    if (key) await folder.setKey(DEFAULT_PROJECT, kind, key);
  }
  if (options.demo) await showDemo(folder);

  // Loaded on use, like the demo, so that other commands start sooner.
  const { startServer } = await import("../../server/server.ts");
  const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  const server = await startServer(folder, options);
  print([`Footfall is at ${server.url}, with its data in ${folder.path}. "footfall keys" shows the keys.`]);
  await stopped;
  await server.close();
}

async function showDemo(folder: Folder): Promise<void> {
  const { DEMO_FUNNEL, DEMO_PROJECT, openDemo } = await import("../../library/demo.ts");
  const demo = await openDemo(folder, () => say("Generating the demo..."));
  print([
    `The project "${DEMO_PROJECT}" holds generated traffic of an invented shop, apart from your own data.`,
    "",
    ...renderFunnel(await demo.query({ kind: "funnel", steps: [...DEMO_FUNNEL] })),
    "",
    `Try: npx footfall retention visit --project ${DEMO_PROJECT}`,
    "",
  ]);
}
