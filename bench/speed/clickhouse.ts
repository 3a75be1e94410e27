import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { announce } from "../command.ts";
import type { Workspace } from "../workspace.ts";

/** Runs one statement, and resolves to its rows as CSV. */
export type RunSql = (query: string) => Promise<string>;

/** A ClickHouse that lives as long as `work`, and may read the workspace's files. */
export type WithClickHouse = (workspace: Workspace, work: (run: RunSql) => Promise<void>) => Promise<void>;

const SERVER = "/usr/sbin/clickhouse-server";

/** Debian's server, on a loopback port of its own. */
export const withServer: WithClickHouse = async ({ folder, threads }, work) => {
  const home = join(folder, "clickhouse");
  const port = await freePort();
  await mkdir(home);
  await writeFile(
    join(home, "config.xml"),
    `<yandex>
      <logger><level>error</level><console>1</console></logger>
      <listen_host>127.0.0.1</listen_host><http_port>${port}</http_port>
      <path>${home}/</path><tmp_path>${home}/tmp/</tmp_path><user_files_path>${folder}/</user_files_path>
      <mark_cache_size>1000000000</mark_cache_size>
      <profiles><default><max_threads>${threads}</max_threads></default></profiles>
      <users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
      <quotas><default/></quotas>
    </yandex>`,
  );
  const server = spawn(SERVER, [`--config-file=${join(home, "config.xml")}`], { cwd: home, stdio: "ignore" });
  await once(server, "spawn").catch(() => {
    throw new Error(`${SERVER} is missing. Install Debian's clickhouse-server, or pass --skip clickhouse.`);
  });
  const exited = once(server, "exit");
  const run: RunSql = async (query) => {
    const reply = await fetch(`http://127.0.0.1:${port}/?default_format=CSV`, { method: "POST", body: query });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.text();
  };
  try {
    while (!(await run("SELECT 1").catch(() => false))) {
      if (server.exitCode !== null) throw new Error("ClickHouse did not start.");
      await sleep(100);
    }
    await work(run);
  } finally {
    // It can ignore a gentler signal, and has nothing to save.
    server.kill("SIGKILL");
    await exited;
  }
};

interface Chdb {
  readonly Session: new (path: string) => { query(query: string, format: string): string; cleanup(): void };
}

/** A current ClickHouse inside this process, if `npm install --no-save chdb` has found a build for this machine. */
export function findChdb(): WithClickHouse | undefined {
  let chdb: Chdb;
  try {
    chdb = createRequire(import.meta.url)("chdb");
  } catch {
    announce("Leaving out chdb, which is not installed");
    return undefined;
  }
  return async ({ folder, threads }, work) => {
    const session = new chdb.Session(join(folder, "chdb"));
    try {
      session.query(`SET max_threads = ${threads}`, "CSV");
      await work(async (query) => session.query(query, "CSV"));
    } finally {
      session.cleanup();
    }
  };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
