import { readFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import * as z from "zod";
import type { Folder } from "../../library/folder.ts";
import { digest, newSecret } from "../../library/team/secrets.ts";
import { DAY_MS, HOUR_MS } from "../../model/duration.ts";
import { writeWhole } from "../../store/disk/files.ts";
import { loginsFilePath } from "../../store/folder/data-folder.ts";

export const LOGIN_MS = 30 * DAY_MS;
const LINK_MS = HOUR_MS;
const MAX_LINKS = 100;
/** For each account, each key, and the owners by link: a login by one never ends the logins of another. */
const MAX_LOGINS = 200;

const grantSchema = z.union([
  z.object({ accountId: z.string() }),
  z.object({ access: z.literal("owner") }),
  z.object({ access: z.enum(["read", "secret"]), project: z.string() }),
]);
const recordSchema = z.object({ grant: grantSchema, seal: z.string(), expiresAt: z.number() });
const fileSchema = z.record(z.string(), recordSchema);

/** How someone logged in: to an account, by the command line's link, or with a key. */
export type Grant = z.output<typeof grantSchema>;
type LoginRecord = z.output<typeof recordSchema>;

/** The dashboard's logins. Only the browser has a login's token; the data folder has hashes. */
export class Logins {
  readonly #folder: Folder;
  /** By the hash of the token, oldest first. */
  readonly #records: Map<string, LoginRecord>;
  /** When each unused link expires. */
  readonly #links = new LRUCache<string, number>({ max: MAX_LINKS });
  readonly #saves = pLimit(1);

  private constructor(folder: Folder, records: Map<string, LoginRecord>) {
    this.#folder = folder;
    this.#records = records;
  }

  /** A file that is missing or damaged only means that every login ends. */
  static async open(folder: Folder): Promise<Logins> {
    const records = await readFile(loginsFilePath(folder.path), "utf8")
      .then((text) => fileSchema.parse(JSON.parse(text)))
      .catch(() => ({}));
    return new Logins(folder, new Map(Object.entries(records)));
  }

  /** A token that `redeemLink` accepts once, until it expires or the server stops. */
  issueLink(): string {
    const link = newSecret();
    this.#links.set(digest(link), Date.now() + LINK_MS);
    return link;
  }

  redeemLink(link: string): Grant | undefined {
    const expiresAt = this.#links.get(digest(link)) ?? 0;
    this.#links.delete(digest(link));
    return expiresAt > Date.now() ? { access: "owner" } : undefined;
  }

  /** Resolves to the new login's token. */
  async begin(grant: Grant): Promise<string> {
    const token = newSecret();
    const now = Date.now();
    this.#records.set(digest(token), { grant, seal: this.#sealOf(token, grant), expiresAt: now + LOGIN_MS });
    let alike = 0;
    for (const [id, { grant: other, expiresAt }] of [...this.#records].reverse()) {
      if (expiresAt <= now || (isDeepStrictEqual(other, grant) && ++alike > MAX_LOGINS)) this.#records.delete(id);
    }
    await this.#save();
    return token;
  }

  find(token: string): Grant | undefined {
    const record = this.#records.get(digest(token));
    const isLive = record && record.expiresAt > Date.now() && record.seal === this.#sealOf(token, record.grant);
    return isLive ? record.grant : undefined;
  }

  /** Keeps a login valid after its key has been replaced. */
  async reseal(token: string): Promise<void> {
    const record = this.#records.get(digest(token));
    if (!record) return;
    record.seal = this.#sealOf(token, record.grant);
    await this.#save();
  }

  async end(token: string): Promise<void> {
    if (this.#records.delete(digest(token))) await this.#save();
  }

  /** A hash of the token and the key or the account's secret, so a login ends when that is replaced or removed. */
  #sealOf(token: string, grant: Grant): string {
    const folder = this.#folder;
    if ("accountId" in grant) return digest(`${token}:${folder.accounts.byId(grant.accountId)?.loginSecret}`);
    const hasKey = grant.access !== "owner" && folder.has(grant.project);
    return digest(`${token}:${hasKey ? folder.keys(grant.project)[grant.access] : ""}`);
  }

  #save(): Promise<void> {
    const path = loginsFilePath(this.#folder.path);
    return this.#saves(() => writeWhole(path, JSON.stringify(Object.fromEntries(this.#records))));
  }
}
