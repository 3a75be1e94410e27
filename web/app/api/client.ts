import type { InputOf, NameAt, OutputOf } from "../../../src/operations/table.ts";
import {
  DASHBOARD_HEADER,
  type ErrorBody,
  PROGRESS_TYPE,
  PROJECT_HEADER,
  type ProgressLine,
  SUMMARY_HEADER,
} from "../../../src/server/http/protocol.ts";
import type { ImportProgress } from "../../../src/sources/files/job/report.ts";

export type Route = keyof NameAt;
export type Input<At extends Route> = InputOf<NameAt[At]>;
export type Output<At extends Route> = OutputOf<NameAt[At]>;

export interface CallOptions {
  readonly project?: string;
  readonly headers?: Record<string, string>;
  /** Aborting closes the connection, which also stops the work on the server. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: ImportProgress) => void;
}

/** A refusal by the server, or with status 0, no reply at all. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string;
  readonly path: string | undefined;

  constructor(status: number, { code, message, path }: ErrorBody) {
    super(message);
    this.status = status;
    this.code = code;
    this.path = path;
  }
}

export const UNREACHABLE = { code: "unreachable", message: "The server did not answer. Is Footfall still running?" };

/** Relative to the page, so that a proxy may serve Footfall under a path. */
export function urlOf(path: string): URL {
  return new URL(`.${path}`, location.href);
}

/** Whether the page's address is one that only this computer can reach. */
export function isServerLocal(): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1])$/.test(location.hostname);
}

/** What to say of a link while `isServerLocal`. */
export const LOCAL_ADDRESS =
  "Its address works only on this computer. For anyone else, put in the server's public one.";

export function headersFor(project = ""): Record<string, string> {
  return { [DASHBOARD_HEADER]: "1", ...(project !== "" && { [PROJECT_HEADER]: encodeURIComponent(project) }) };
}

export async function request<Result>(route: string, input: unknown, options: CallOptions = {}): Promise<Result> {
  const reply = await send(route, input, options);
  return options.onProgress ? (followProgress(reply, options.onProgress) as Promise<Result>) : reply.json();
}

/** For an operation that gives a file. The browser keeps a large one on its disk. */
export async function requestFile<Summary>(
  route: Route,
  input: unknown,
  options: CallOptions,
): Promise<{ file: Blob; summary: Summary }> {
  const reply = await send(route, input, options);
  return { file: await reply.blob(), summary: JSON.parse(decodeURIComponent(reply.headers.get(SUMMARY_HEADER) ?? "")) };
}

async function send(
  route: string,
  input: unknown,
  { project, headers, signal, onProgress }: CallOptions,
): Promise<Response> {
  const [method, path] = route.split(" ");
  const url = urlOf(path);
  for (const [name, value] of Object.entries(method === "GET" ? (input as object) : {})) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const reply = await fetch(url, {
    method,
    signal,
    headers: { ...headersFor(project), ...headers, ...(onProgress && { accept: PROGRESS_TYPE }) },
    body: method === "GET" ? undefined : JSON.stringify(input),
  }).catch((error) => Promise.reject(signal?.aborted ? error : new ApiError(0, UNREACHABLE)));

  if (!reply.ok) {
    // A proxy's error page is not JSON.
    const { error = UNREACHABLE } = await reply.json().catch(() => ({}));
    throw new ApiError(reply.status, error);
  }
  return reply;
}

async function followProgress(reply: Response, onProgress: (progress: ImportProgress) => void): Promise<unknown> {
  const reader = (reply.body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  // A broken connection counts as the end of the stream, and so as no answer.
  const next = (): Promise<{ value?: string } | undefined> => reader.read().catch(() => undefined);
  for (let read = await next(); read?.value !== undefined; read = await next()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop() as string;
    for (const line of lines.map((text): ProgressLine => JSON.parse(text))) {
      if ("result" in line) return line.result;
      if ("error" in line) throw new ApiError(line.status, line.error);
      onProgress(line.progress);
    }
  }
  throw new ApiError(0, UNREACHABLE);
}
