import { hash } from "node:crypto";
import { appendFile, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import type { AuditEvent } from "../../model/audit.ts";
import { foldCase } from "../../model/text.ts";
import { sync } from "../disk/files.ts";
import type { UpkeepRecord } from "./upkeep-record.ts";

export interface AuditEntry extends Pick<AuditEvent, "action" | "what"> {
  /** An ISO instant. */
  readonly time: string;
  readonly by: string;
  /** `null` for what concerns the whole server. */
  readonly project: string | null;
}

interface StoredEntry extends AuditEntry {
  /** So that a later project of the same name does not inherit the entry. */
  readonly projectId?: string;
  readonly aboutHashes?: readonly string[];
}

export interface AuditSearch {
  /** `project` has one project's entries, `server` adds those of the whole server, and `all` every other project's. */
  readonly scope: "project" | "server" | "all";
  readonly action?: AuditEvent["action"];
  /** A part of who or what, or a whole id that an entry was about. */
  readonly text?: string;
  readonly limit: number;
  readonly cursor?: number;
}

export interface AuditPage {
  /** Newest first. */
  readonly entries: readonly AuditEntry[];
  /** For the next page, if there is one. */
  readonly cursor: number | null;
}

type Projects = () => readonly { readonly name: string; readonly id?: string }[];

const CHUNK_BYTES = 1 << 18;
const LINE_FEED = 10;
const LONGEST_WHAT = 2_000;

export function auditLogPath(folder: string): string {
  return join(folder, "audit.jsonl");
}

/** Who changed, erased or exported what: a file with a line of JSON for each entry, which only ever grows. */
export class AuditLog {
  readonly #path: string;
  readonly #upkeep: UpkeepRecord;
  readonly #projects: Projects;
  readonly #unwritten: StoredEntry[] = [];
  readonly #writes = pLimit(1);

  constructor(folder: string, upkeep: UpkeepRecord, projects: Projects) {
    this.#path = auditLogPath(folder);
    this.#upkeep = upkeep;
    this.#projects = projects;
  }

  /** It never rejects, since the deed is done. An entry that cannot be written waits for the next, and shows as failing upkeep. */
  add(projectName: string | null, by: string, event: AuditEvent): Promise<void> {
    const { action, what, about, project = projectName } = event;
    const time = new Date().toISOString();
    this.#unwritten.push({
      ...{ time, by, action, what: what.length > LONGEST_WHAT ? `${what.slice(0, LONGEST_WHAT)}…` : what },
      ...{ project, projectId: this.#idOf(project), aboutHashes: about?.map((id) => hashOf(time, id)) },
    });
    return this.flush();
  }

  flush(): Promise<void> {
    return this.#writes(async () => {
      if (this.#unwritten.length === 0) return;
      try {
        while (this.#unwritten.length > 0) {
          // The line feed comes first, so that a line cut short by a full disk spoils no other.
          await appendFile(this.#path, `\n${JSON.stringify(this.#unwritten[0])}`, { mode: 0o600, flush: true });
          this.#unwritten.shift();
        }
        await sync(dirname(this.#path));
        await this.#upkeep.forget(({ job }) => job === "audit");
      } catch (error) {
        for (const { name } of this.#projects()) await this.#upkeep.failed(name, "audit", error);
      }
    });
  }

  /** Runs `read` on the file while nothing is added to it. */
  whileStill<T>(read: (path: string) => Promise<T>): Promise<T> {
    return this.#writes(() => read(this.#path));
  }

  async search(projectName: string, search: AuditSearch, signal?: AbortSignal): Promise<AuditPage> {
    const { scope, action, text, limit, cursor } = search;
    const projectId = this.#idOf(projectName);
    const isInScope = (entry: StoredEntry): boolean =>
      scope === "all" ||
      (entry.project === null ? scope === "server" : entry.project === projectName && entry.projectId === projectId);
    const hasText = ({ by, what, time, aboutHashes }: StoredEntry): boolean =>
      !text || foldCase(`${by} ${what}`).includes(foldCase(text)) || !!aboutHashes?.includes(hashOf(time, text));

    await this.flush();
    const entries: AuditEntry[] = [];
    for await (const { line, end } of linesBackwards(this.#path, cursor)) {
      signal?.throwIfAborted();
      const entry = parseEntry(line);
      if (!entry || !isInScope(entry) || (action && entry.action !== action) || !hasText(entry)) continue;
      if (entries.length === limit) return { entries, cursor: end };
      const { projectId: _, aboutHashes: __, ...shown } = entry;
      entries.push(shown);
    }
    return { entries, cursor: null };
  }

  #idOf(project: string | null): string | undefined {
    return this.#projects().find(({ name }) => name === project)?.id;
  }
}

/** Salted with the entry's time, so that no one table of guesses reads them all. */
function hashOf(time: string, id: string): string {
  return hash("sha256", `${time} ${id}`, "base64url").slice(0, 14);
}

/** `undefined` for a line that was cut short. */
function parseEntry(line: string): StoredEntry | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** The lines before the offset `before`, the last one first, each with the offset of its end. */
async function* linesBackwards(path: string, before = Infinity): AsyncGenerator<{ line: string; end: number }> {
  const file = await open(path).catch((error) => (error.code === "ENOENT" ? undefined : Promise.reject(error)));
  if (!file) return;
  try {
    let start = Math.min(before, (await file.stat()).size);
    let bytes = Buffer.alloc(0);
    while (start > 0) {
      const chunk = Buffer.alloc(Math.min(start, Math.max(CHUNK_BYTES, bytes.length)));
      start -= chunk.length;
      await file.read(chunk, 0, chunk.length, start);
      bytes = Buffer.concat([chunk, bytes]);
      for (let at = bytes.lastIndexOf(LINE_FEED); at >= 0; at = bytes.lastIndexOf(LINE_FEED)) {
        yield { line: bytes.toString("utf8", at + 1), end: start + bytes.length };
        bytes = bytes.subarray(0, at);
      }
    }
    yield { line: bytes.toString(), end: bytes.length };
  } finally {
    await file.close();
  }
}
