// Installs the tools if they are missing, then always builds, so that stale code never runs.
import { execSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, rmSync } from "node:fs";

process.chdir(`${import.meta.dirname}/..`);
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

const { dependencies, devDependencies, bin } = JSON.parse(readFileSync("package.json", "utf8"));
const packages = Object.keys({ ...dependencies, ...devDependencies });
if (!packages.every((name) => existsSync(`node_modules/${name}`))) {
  run("npm ci --include=dev --ignore-scripts --global=false");
}

rmSync("dist", { recursive: true, force: true });
run("npx tsc");
chmodSync(bin.footfall, 0o755);
