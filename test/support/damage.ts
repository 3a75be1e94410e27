import { readFile, writeFile } from "node:fs/promises";

/** By default in the middle. Doing it again mends the file. */
export async function flipByte(path, placeIn = (bytes) => bytes.length >> 1) {
  const bytes = await readFile(path);
  bytes[placeIn(bytes)] ^= 1;
  await writeFile(path, bytes);
}
