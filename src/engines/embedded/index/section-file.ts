import { closeSync, openSync, readSync } from "node:fs";
import { type FileHandle, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { crc32 } from "node:zlib";
import { FootfallError } from "../../../model/errors.ts";

// An index file is a header and numbered sections of bytes. The header holds each section's offset, length and
// checksum, then a checksum of its own. Nothing is synced: a torn file fails its checksums and is built again.

const FIELDS = 3;
const HEADER_SEED = 0x466f6f74;

export const INDEX_DAMAGED = "index_damaged";

export class SectionWriter {
  readonly #path: string;
  readonly #handle: FileHandle;
  readonly #header: Float64Array;
  #end: number;

  private constructor(path: string, handle: FileHandle, sections: number) {
    this.#path = path;
    this.#handle = handle;
    this.#header = new Float64Array(sections * FIELDS + 1);
    this.#end = this.#header.byteLength;
  }

  static async create(path: string, sections: number): Promise<SectionWriter> {
    await mkdir(dirname(path), { recursive: true });
    return new SectionWriter(path, await open(`${path}.draft`, "w"), sections);
  }

  /** A section that is never written is empty. */
  async write(section: number, data: ArrayBufferView): Promise<void> {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    this.#header.set([this.#end, bytes.length, crc32(bytes)], section * FIELDS);
    await this.#writeAt(this.#end, bytes);
    this.#end += bytes.length;
  }

  async finish(): Promise<void> {
    this.#header[this.#header.length - 1] = headerChecksum(this.#header);
    await this.#writeAt(0, new Uint8Array(this.#header.buffer));
    await this.#handle.close();
    await rename(`${this.#path}.draft`, this.#path);
  }

  /** Does nothing after `finish`. */
  async abandon(): Promise<void> {
    await this.#handle.close();
    await rm(`${this.#path}.draft`, { force: true });
  }

  async #writeAt(position: number, bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      done += (await this.#handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
    }
  }
}

/** The bytes start their own buffer, so any typed array can view them. */
export function readSection(path: string, sections: number, section: number): Uint8Array {
  const damaged = (cause?: unknown): Error =>
    new FootfallError(INDEX_DAMAGED, `The index file ${path} is damaged or missing.`, { kind: "fault", cause });
  let file: number;
  try {
    file = openSync(path, "r");
  } catch (error) {
    throw damaged(error);
  }
  try {
    const header = new Float64Array(sections * FIELDS + 1);
    readSync(file, header, 0, header.byteLength, 0);
    if (header.at(-1) !== headerChecksum(header)) throw damaged();
    const [offset, length, checksum] = header.subarray(section * FIELDS);
    const bytes = new Uint8Array(length);
    if (length === 0) return bytes;
    if (readSync(file, bytes, 0, length, offset) !== length || crc32(bytes) !== checksum) throw damaged();
    return bytes;
  } finally {
    closeSync(file);
  }
}

function headerChecksum(header: Float64Array): number {
  return crc32(new Uint8Array(header.buffer, 0, header.byteLength - 8), HEADER_SEED);
}
