import { gunzipSync } from "node:zlib";
import { Decompress } from "fzstd";
import { decompressFrameSync } from "lz4-napi";
import snappy from "snappyjs";

/** What one record batch may grow to. */
const MAX_BATCH_BYTES = 256 << 20;

/** Java's producers wrap snappy blocks in this header, two version numbers, and a length for each block. */
const XERIAL_MAGIC = Buffer.from("\x82SNAPPY\0", "latin1");
const XERIAL_HEADER_BYTES = 16;

type Decompressor = (bytes: Buffer, maxBytes?: number) => Buffer;

/** By Kafka's number for each. They throw on damaged input. None uses libuv's threads, which commits need. */
export const DECOMPRESSORS: Readonly<Record<number, Decompressor>> = { 1: gunzip, 2: unsnappy, 3: unlz4, 4: unzstd };

function gunzip(bytes: Buffer, maxBytes = MAX_BATCH_BYTES): Buffer {
  return gunzipSync(bytes, { maxOutputLength: maxBytes });
}

function unsnappy(bytes: Buffer, maxBytes = MAX_BATCH_BYTES): Buffer {
  if (!bytes.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(bytes, maxBytes);
  const blocks: Buffer[] = [];
  let room = maxBytes;
  for (let at = XERIAL_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    if (end > bytes.length) throw new Error("A snappy block is cut short.");
    const block = snappy.uncompress(bytes.subarray(at + 4, end), room);
    blocks.push(block);
    room -= block.length;
    at = end;
  }
  return Buffer.concat(blocks);
}

/** Checked afterwards, since the format cannot grow more than 255 times. */
function unlz4(bytes: Buffer, maxBytes = MAX_BATCH_BYTES): Buffer {
  const plain = decompressFrameSync(bytes);
  checkSize(plain.length, maxBytes);
  return plain;
}

function unzstd(bytes: Buffer, maxBytes = MAX_BATCH_BYTES): Buffer {
  const blocks: Uint8Array[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    checkSize(size, maxBytes);
    blocks.push(block);
  }).push(bytes, true);
  return Buffer.concat(blocks);
}

function checkSize(size: number, maxBytes: number): void {
  if (size > maxBytes) throw new Error(`It is larger than ${maxBytes} bytes when decompressed.`);
}
