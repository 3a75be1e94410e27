import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import { compressFrameSync } from "lz4-napi";
import snappy from "snappyjs";
import { describe, expect, test } from "vitest";
import { batchesOf } from "../../src/sources/kafka/batches.ts";
import { DECOMPRESSORS } from "../../src/sources/kafka/codecs.ts";
import { ABORT, COMMIT, marker, recordBatch } from "../kafka/record-batch.ts";

/** Each batch as its next offset, then its messages. */
async function read(batches, from = 0n, aborted = []) {
  const found = [];
  for await (const { next, messages } of batchesOf({ bytes: Buffer.concat(batches), aborted }, from)) {
    found.push([Number(next), ...messages.map(({ offset, value }) => `${offset}:${value}`)]);
  }
  return found;
}

describe("record batches", () => {
  test("nothing below the wanted offset comes out, nor a batch that is cut short", async () => {
    const cut = recordBatch(5, ["f"]).subarray(0, -1);
    expect(await read([recordBatch(0, ["a"]), recordBatch(1, ["b", "c", "d"]), cut], 2n)).toEqual([[4, "2:c", "3:d"]]);
  });

  test("tombstones, gaps and batches emptied by compaction are stepped over", async () => {
    const batches = [recordBatch(3, ["a", null, undefined, "b", undefined]), recordBatch(90, [undefined, undefined])];
    expect(await read(batches)).toEqual([[8, "3:a", "6:b"], [92]]);
  });

  test("an aborted transaction is left out, but not its neighbours or its producer's next", async () => {
    const batches = [
      recordBatch(0, ["aborted"], { producerId: 7 }),
      recordBatch(1, ["other"], { producerId: 8 }),
      recordBatch(2, ["aborted"], { producerId: 7 }),
      marker(3, 8, COMMIT),
      marker(4, 7, ABORT),
      recordBatch(5, ["again"], { producerId: 7 }),
      marker(6, 7, COMMIT),
    ];
    const aborted = [{ producerId: 7n, firstOffset: 0n }];
    expect(await read(batches, 0n, aborted)).toEqual([[1], [2, "1:other"], [3], [4], [5], [6, "5:again"], [7]]);
    expect(await read(batches.slice(2), 2n, aborted)).toEqual([[3], [4], [5], [6, "5:again"], [7]]);
  });

  test("offsets past 2^53 stay exact", async () => {
    const [[, message]] = await read([recordBatch(2n ** 53n + 1n, ["a"])]);
    expect(message).toBe("9007199254740993:a");
  });

  test("the format from before Kafka 0.11 is read too", async () => {
    const encodeMessageSet = createRequire(import.meta.url)("kafkajs/src/protocol/messageSet");
    const { buffer } = encodeMessageSet({ messageVersion: 1, entries: [{ value: "old", timestamp: 1 }] });
    buffer.writeBigInt64BE(4n, 0);
    expect(await read([buffer, recordBatch(5, ["new"])])).toEqual([
      [5, "4:old"],
      [6, "5:new"],
    ]);
  });
});

describe("codecs", () => {
  const plain = Buffer.from("footfall ".repeat(20_000));
  const block = (bytes) => [Buffer.from(Uint32Array.of(bytes.length).buffer).swap32(), bytes];
  const halves = [plain.subarray(0, 32_768), plain.subarray(32_768)].flatMap((half) => block(snappy.compress(half)));
  const xerial = Buffer.concat([Buffer.from("82534e41505059000000000100000001", "hex"), ...halves]);
  // One frame with a window of 128 KiB, and two blocks that each repeat "a" 65,536 times.
  const zstd = Buffer.from("28b52ffd00380200086103000861", "hex");

  test.each([
    ["gzip", 1, gzipSync(plain), plain],
    ["raw snappy", 2, snappy.compress(plain), plain],
    ["xerial snappy", 2, xerial, plain],
    ["lz4", 3, compressFrameSync(plain), plain],
    ["zstd", 4, zstd, Buffer.alloc(131_072, "a")],
  ])("%s is read, and refused when cut short or too large", (_, codec, bytes, expected) => {
    expect(DECOMPRESSORS[codec](bytes).equals(expected)).toBe(true);
    expect(() => DECOMPRESSORS[codec](bytes.subarray(0, -10))).toThrow();
    expect(() => DECOMPRESSORS[codec](bytes, expected.length - 1)).toThrow();
  });
});
