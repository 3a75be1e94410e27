import { FootfallError, messageOf } from "../model/errors.ts";
import { isS3 } from "./settings.ts";

/** The size of each file, by key, in order of key. */
export type Listing = ReadonlyMap<string, number>;

/** One project's place in the lake. A file appears whole or not at all. Keys are relative, such as `segments/x`. */
export interface Bucket {
  list(signal?: AbortSignal): Promise<Listing>;
  /** `undefined` if there is none. */
  read(key: string, signal?: AbortSignal): Promise<string | undefined>;
  upload(path: string, key: string, signal?: AbortSignal): Promise<void>;
  download(key: string, path: string, signal?: AbortSignal): Promise<void>;
  remove(key: string, signal?: AbortSignal): Promise<void>;
}

/** It connects to nothing yet. Its failures name the place. */
export async function openBucket(url: string): Promise<Bucket> {
  // The AWS SDK is loaded on use, as it is large.
  const bucket: Bucket = isS3(url)
    ? new (await import("./s3-bucket.ts")).S3Bucket(url)
    : new (await import("./folder-bucket.ts")).FolderBucket(url);
  const explained = <T>(call: Promise<T>, signal: AbortSignal | undefined): Promise<T> =>
    unlessAborted(call, signal).catch((cause) => {
      signal?.throwIfAborted();
      const message = `The lake at ${url} cannot be used: ${messageOf(cause) || cause.code}`;
      throw new FootfallError("lake_unavailable", message, { kind: "busy", cause });
    });
  return {
    list: (signal) => explained(bucket.list(signal), signal),
    read: (key, signal) => explained(bucket.read(key, signal), signal),
    upload: (path, key, signal) => explained(bucket.upload(path, key, signal), signal),
    download: (key, path, signal) => explained(bucket.download(key, path, signal), signal),
    remove: (key, signal) => explained(bucket.remove(key, signal), signal),
  };
}

/** A call to a dead share cannot be stopped, but nobody has to wait for it. */
function unlessAborted<T>(call: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal?.reason);
    if (signal?.aborted) giveUp();
    signal?.addEventListener("abort", giveUp);
    call.then(resolve, reject).finally(() => signal?.removeEventListener("abort", giveUp));
  });
}
