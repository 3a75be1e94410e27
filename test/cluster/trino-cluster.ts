import { execFile, spawn } from "node:child_process";
import { createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Trino } from "../../src/trino/client.ts";
import { freePort, S3_KEY } from "../support/s3.ts";

const HOME = process.env.FOOTFALL_TEST_TRINO ?? join(homedir(), ".cache/footfall-trino/opt/trino-server");

// All but the last three suit a short life on two cores.
const JAVA_FLAGS = [
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  "-XX:+UnlockDiagnosticVMOptions",
  "-XX:-BytecodeVerificationRemote",
  "-XX:MetaspaceSize=512m",
  "-Xms1500m",
  "-Xmx3g",
  "-Xss8m",
  "-XX:ReservedCodeCacheSize=512m",
];

/** A coordinator that also works, and one worker, with the Hive connector on an S3 server and on local files. */
export class TrinoCluster {
  password = randomBytes(12).toString("hex");
  #secret = randomBytes(32);
  #nodes = new Map();
  #folder;
  #s3;

  static async start(folder, s3) {
    if (!existsSync(join(HOME, "plugin/hive")))
      throw new Error(
        `There is no Trino in ${HOME}. .ci/run shows how to install it; FOOTFALL_TEST_TRINO names another.`,
      );
    const cluster = new TrinoCluster();
    await cluster.#configure(folder, s3);
    try {
      for (const name of ["coordinator", "worker"]) await cluster.launch(name);
      await cluster.untilNodes(2);
      return cluster;
    } catch (error) {
      await cluster.stop();
      throw error;
    }
  }

  rows(statement) {
    return new Trino({ url: this.url }).rows(statement);
  }

  tokenFor(user) {
    const signed = [{ alg: "HS256" }, { sub: user }]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `${signed}.${createHmac("sha256", this.#secret).update(signed).digest("base64url")}`;
  }

  async launch(name) {
    const folder = join(this.#folder, name);
    await this.#write(`${name}/etc/config.properties`, {
      ...this.#commonSettings(),
      ...(name === "coordinator"
        ? this.#coordinatorSettings()
        : { coordinator: false, "http-server.http.port": await freePort() }),
    });
    await this.#write(`${name}/etc/catalog/hive.properties`, this.#hiveSettings());
    const node = {
      "node.id": name,
      "node.environment": "test",
      "node.bind-ip": "127.0.0.1",
      "node.internal-address": "127.0.0.1",
    };
    const properties = { ...node, config: "etc/config.properties", "jdk.attach.allowAttachSelf": true };
    const flags = [...JAVA_FLAGS, ...Object.entries(properties).map(([key, value]) => `-D${key}=${value}`)];
    const child = spawn("java", [...flags, "-cp", join(HOME, "lib/*"), "io.trino.server.TrinoServer"], {
      cwd: folder,
      env: { ...process.env, ...this.#s3.environment },
    });
    const running = { child, log: "", exited: once(child, "close") };
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (chunk) => {
        running.log = (running.log + chunk).slice(-4_000);
      });
    this.#nodes.set(name, running);
  }

  async untilNodes(count) {
    const query = "select count(*) as active from system.runtime.nodes where state = 'active'";
    for (;;) {
      for (const [name, { child, log }] of this.#nodes)
        if (child.exitCode !== null) throw new Error(`The ${name} exited: ${log}`);
      const [{ active }] = await this.rows(query).catch(() => [{}]);
      if (active === count) return;
      await sleep(1_000);
    }
  }

  freeze(name) {
    this.#nodes.get(name).child.kill("SIGSTOP");
  }

  async kill(name) {
    const { child, exited } = this.#nodes.get(name);
    this.#nodes.delete(name);
    child.kill("SIGKILL");
    await exited;
  }

  async stop() {
    for (const name of [...this.#nodes.keys()]) await this.kill(name);
  }

  async #configure(folder, s3) {
    [this.#folder, this.#s3] = [folder, s3];
    [this.port, this.securePort] = [await freePort(), await freePort()];
    this.url = `http://127.0.0.1:${this.port}`;
    this.secureUrl = `https://analyst@127.0.0.1:${this.securePort}`;
    this.ca = join(folder, "trino.pem");
    for (const name of ["plugin", "metastore"]) await mkdir(join(folder, name), { recursive: true });
    for (const name of ["hive", "password-authenticators"])
      await symlink(join(HOME, "plugin", name), join(folder, "plugin", name));
    const subject = ["-subj", "/CN=trino", "-addext", "subjectAltName=IP:127.0.0.1"];
    const { stdout } = await promisify(execFile)("openssl", [
      "req",
      "-x509",
      "-newkey",
      "rsa:2048",
      "-nodes",
      ...subject,
      "-keyout",
      "-",
    ]);
    await writeFile(this.ca, stdout);
    const salt = randomBytes(16);
    const digest = pbkdf2Sync(this.password, salt, 1_000, 20, "sha1");
    await writeFile(join(folder, "passwords"), `analyst:1000:${salt.toString("hex")}:${digest.toString("hex")}\n`);
    await writeFile(join(folder, "token-key"), this.#secret.toString("base64"));
    await this.#write("coordinator/etc/password-authenticator.properties", {
      "password-authenticator.name": "file",
      "file.password-file": join(folder, "passwords"),
    });
  }

  #commonSettings() {
    return {
      "discovery.uri": this.url,
      "plugin.dir": join(this.#folder, "plugin"),
      "internal-communication.shared-secret": this.#secret.toString("hex"),
      "http-server.log.enabled": false,
      "regex-library": "RE2J",
      "query.remote-task.max-error-duration": "10s",
    };
  }

  #coordinatorSettings() {
    return {
      coordinator: true,
      "http-server.http.port": this.port,
      "http-server.https.enabled": true,
      "http-server.https.port": this.securePort,
      "http-server.https.keystore.path": this.ca,
      "http-server.authentication.type": "PASSWORD,JWT",
      "http-server.authentication.jwt.key-file": join(this.#folder, "token-key"),
      "http-server.authentication.allow-insecure-over-http": true,
    };
  }

  #hiveSettings() {
    return {
      "connector.name": "hive",
      "hive.metastore": "file",
      "hive.metastore.catalog.dir": `file://${join(this.#folder, "metastore")}`,
      "hive.security": "allow-all",
      "hive.s3.endpoint": this.#s3.endpoint,
      "hive.s3.region": "us-east-1",
      "hive.s3.path-style-access": true,
      "hive.s3.ssl.enabled": false,
      "hive.s3.aws-access-key": S3_KEY,
      "hive.s3.aws-secret-key": S3_KEY,
    };
  }

  async #write(name, settings) {
    const path = join(this.#folder, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(
      path,
      Object.entries(settings)
        .map(([key, value]) => `${key}=${value}\n`)
        .join(""),
    );
  }
}
