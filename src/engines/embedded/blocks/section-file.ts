import { closeSync, fstatSync, openSync, readSync, writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import { FootfallError } from "../../../model/errors.ts";

// An index file is sections of bytes, then each one's offset, length and checksum, then their number and a checksum of
// that directory. Nothing is synced: a torn file fails its checksums, and the index is built again.

const FIELDS = 3;
const DIRECTORY_SEED = 0x466f6f74;
const FOOTER_BYTES = 8;

export const INDEX_DAMAGED = "index_damaged";

export class SectionWriter {
  readonly #file: number;
  readonly #directory: number[] = [];
  #end = 0;

  constructor(path: string) {
    this.#file = openSync(path, "w");
  }

  add(data: ArrayBufferView): void {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    this.#directory.push(this.#end, bytes.length, checksumOf(bytes));
    writeFileSync(this.#file, bytes);
    this.#end += bytes.length;
  }

  /** Without it, the file reads as damaged. */
  finish(): void {
    const directory = new Uint8Array(Float64Array.from(this.#directory).buffer);
    const footer = Uint32Array.of(this.#directory.length / FIELDS, checksumOf(directory));
    writeFileSync(this.#file, Buffer.concat([directory, new Uint8Array(footer.buffer)]));
  }

  close(): void {
    closeSync(this.#file);
  }
}

export class SectionReader {
  readonly count: number;
  readonly #path: string;
  readonly #file: number;
  readonly #directory: Float64Array;

  constructor(path: string) {
    this.#path = path;
    try {
      this.#file = openSync(path, "r");
    } catch (cause) {
      throw this.#damaged(cause);
    }
    try {
      const end = fstatSync(this.#file).size - FOOTER_BYTES;
      const footer = new Uint32Array(2);
      if (end >= 0) readSync(this.#file, footer, 0, FOOTER_BYTES, end);
      const length = 8 * FIELDS * footer[0];
      if (length > end) throw this.#damaged();
      this.count = footer[0];
      this.#directory = new Float64Array(this.#read(new Uint8Array(length), end - length, footer[1]).buffer);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** By default the bytes start their own buffer, so any typed array can view them. */
  read(section: number, allocate = (length: number): Uint8Array => new Uint8Array(length)): Uint8Array {
    if (!(section >= 0 && section < this.count)) throw this.#damaged();
    const [offset, length, checksum] = this.#directory.subarray(section * FIELDS);
    return this.#read(allocate(length), offset, checksum);
  }

  close(): void {
    closeSync(this.#file);
  }

  #read(bytes: Uint8Array, offset: number, checksum: number): Uint8Array {
    if (readSync(this.#file, bytes, 0, bytes.length, offset) !== bytes.length || checksumOf(bytes) !== checksum)
      throw this.#damaged();
    return bytes;
  }

  #damaged(cause?: unknown): Error {
    const message = `The index file ${this.#path} is damaged or missing.`;
    return new FootfallError(INDEX_DAMAGED, message, { kind: "fault", cause });
  }
}

export function writeSections(path: string, sections: readonly ArrayBufferView[]): void {
  const file = new SectionWriter(path);
  try {
    for (const section of sections) file.add(section);
    file.finish();
  } finally {
    file.close();
  }
}

export function readSections(path: string): Uint8Array[] {
  const file = new SectionReader(path);
  try {
    return Array.from({ length: file.count }, (_, section) => file.read(section));
  } finally {
    file.close();
  }
}

export function isSound(path: string): boolean {
  try {
    const file = new SectionReader(path);
    try {
      for (let section = 0; section < file.count; section++) file.read(section);
      return file.count > 0;
    } finally {
      file.close();
    }
  } catch {
    return false;
  }
}

/** It has a seed, so that a file of zeros fails. For no bytes, `crc32` may ignore the seed. */
function checksumOf(bytes: Uint8Array): number {
  return bytes.length === 0 ? DIRECTORY_SEED : crc32(bytes, DIRECTORY_SEED);
}
