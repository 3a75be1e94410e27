import type { IncomingMessage } from "node:http";
import { finished, type Readable } from "node:stream";
import { createUnzip } from "node:zlib";
import { FootfallError } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import { quoted } from "../../model/text.ts";
import { HttpError } from "../errors.ts";
import type { Share } from "./budget.ts";

const UPLOAD_MS = 30_000;
const ENCODINGS = ["identity", "gzip", "x-gzip", "deflate"];
const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);
/** What a decompressor holds apart from its output. */
const UNZIP_BYTES = 128 << 10;

/** A request's body, decompressed. Bytes are taken from the budget as they come, so to promise many holds none. */
export async function readBody(request: IncomingMessage, share: Share): Promise<Buffer> {
  const encoding = request.headers["content-encoding"]?.toLowerCase() || "identity";
  const sent = await receive(request, share, () => {
    if (!ENCODINGS.includes(encoding))
      throw new HttpError(415, "bad_encoding", `The encoding ${quoted(encoding)} is not supported. Use gzip.`);
    const promisedBytes = Number(request.headers["content-length"] ?? 1);
    refuseOversize(promisedBytes);
    share.expect(promisedBytes);
  });
  // PostHog's browser SDK does not say that it compressed, and a proxy may decompress and leave the header.
  if (encoding !== "deflate" && !sent.subarray(0, 2).equals(GZIP_MAGIC)) return sent;
  share.take(UNZIP_BYTES);
  const unzip = createUnzip({ chunkSize: 64 << 10 }).end(sent);
  try {
    return await gather(unzip, share, "The body's compression is damaged.");
  } finally {
    unzip.destroy();
  }
}

async function receive(request: IncomingMessage, share: Share, admit: () => void): Promise<Buffer> {
  // After a refusal the rest is read and thrown away, as a sender who is cut off would not see the reply.
  const deadline = setTimeout(() => request.destroy(), UPLOAD_MS).unref();
  finished(request, () => clearTimeout(deadline));
  request.resume();
  admit();
  return gather(request, share, "The body was cut short.");
}

function gather(stream: Readable, share: Share, failure: string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const keep = (chunk: Buffer): void => {
      try {
        bytes += chunk.length;
        refuseOversize(bytes);
        // A chunk costs memory of its own, however few bytes it has.
        share.take(Math.max(chunk.length, 256));
        chunks.push(chunk);
      } catch (error) {
        stream.off("data", keep);
        chunks.length = 0;
        reject(error);
      }
    };
    stream.on("data", keep);
    finished(stream, { writable: false }, (error) => {
      if (error) reject(new FootfallError("bad_body", failure));
      else resolve(Buffer.concat(chunks.splice(0)));
    });
  });
}

function refuseOversize(bytes: number): void {
  if (bytes > LIMITS.bodyBytes) throw new FootfallError("too_large", `The body is over ${LIMITS.bodyBytes >> 20} MB.`);
}
