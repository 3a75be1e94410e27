import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

function findChromium() {
  const named = process.env.FOOTFALL_TEST_CHROMIUM;
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = named ? [named] : NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = candidates.find((path) => existsSync(path));
  if (found) return found;
  throw new Error(
    `There is no Chromium ${named ? `at ${named}` : "on PATH"}. Install it (apt-get install chromium), or set FOOTFALL_TEST_CHROMIUM to its path.`,
  );
}

/** A Chromium that can reach 127.0.0.1 and nothing else. */
export function launchChromium() {
  return chromium.launch({
    executablePath: findChromium(),
    // Visitors have the back/forward cache.
    ignoreDefaultArgs: ["--disable-back-forward-cache"],
    args: [
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      // PostHog's SDK sends nothing from a browser that says it is automated.
      "--disable-blink-features=AutomationControlled",
    ],
  });
}
