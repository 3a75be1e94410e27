import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";

/** Puts a format's `data` and `backup` folders in `path`, and gives what they hold. */
export async function unpackFixture(format, path) {
  const fixture = join(import.meta.dirname, `../fixtures/format-${format}`);
  for (const [name, bytes] of Object.entries(unzipSync(await readFile(join(fixture, "stored.zip"))))) {
    await mkdir(dirname(join(path, name)), { recursive: true });
    await writeFile(join(path, name), bytes);
  }
  return JSON.parse(await readFile(join(fixture, "contents.json"), "utf8"));
}
