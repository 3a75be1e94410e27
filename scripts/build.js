// Installs the tools if they are missing, then always builds, so that stale code never runs.
import { execSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";

const BROWSER_SCRIPT = "dist/footfall.js";

process.chdir(`${import.meta.dirname}/..`);
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

const { dependencies, devDependencies, bin } = JSON.parse(readFileSync("package.json", "utf8"));
const packages = Object.keys({ ...dependencies, ...devDependencies });
if (!packages.every((name) => existsSync(`node_modules/${name}`))) {
  run("npm ci --include=dev --ignore-scripts --global=false");
}

// In place, because a server may be running from it.
run("npx tsc");
for (const file of readdirSync("dist", { recursive: true })) {
  if (`dist/${file}` !== BROWSER_SCRIPT && !existsSync(`src/${file.replace(/(\.d\.ts|\.js)$/, ".ts")}`))
    rmSync(`dist/${file}`, { recursive: true, force: true });
}

// Imported only now, because it may just have been installed.
const { build } = await import("esbuild");
await build({
  entryPoints: ["web/tracker/main.ts"],
  outfile: BROWSER_SCRIPT,
  bundle: true,
  minify: true,
  target: "es2020",
});
chmodSync(bin.footfall, 0o755);
