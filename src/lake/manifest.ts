import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FootfallError } from "../model/errors.ts";
import type { Rollup } from "../query/rollup.ts";
import type { Properties } from "../sql/property-kinds.ts";
import type { Catalog } from "../store/catalog.ts";
import { Documents, type Stored } from "../store/documents.ts";
import type { Segment, State } from "../store/snapshot.ts";
import type { Bucket, Listing } from "./bucket.ts";
import type { LakeFile } from "./lake-files.ts";

export const MANIFEST = "manifest.json";
const FORMAT = 1;

export type PublishedSegment = LakeFile & Pick<Segment, "firstTime" | "lastTime" | "columns">;

/** Rewriting these tables whole each time would cost too much, so a small file lists what has changed since. */
export interface PeopleFiles {
  readonly ids: readonly LakeFile[];
  readonly traits: readonly LakeFile[];
  /** Its rows take the place of those with the same id. */
  readonly changedIds: readonly LakeFile[];
}

export interface PublishedRollup extends LakeFile {
  readonly rollup: Rollup;
  /** Tells one state of the cells from another. */
  readonly build: string;
}

/** One snapshot of a project: the facts of one commit, as files. */
export interface Manifest extends PeopleFiles {
  readonly asOf: string;
  readonly state: State;
  readonly eventNames: readonly string[];
  readonly span: readonly [first: number, last: number] | null;
  /** The properties that have columns in some segments, each with its number. */
  readonly columns: readonly (readonly [name: string, number: number])[];
  readonly properties: Readonly<Record<"events" | "people", Properties>>;
  /** In order of time. */
  readonly segments: readonly PublishedSegment[];
  /** The events that were not yet sealed. */
  readonly fresh: readonly PublishedSegment[];
  readonly rollups: readonly PublishedRollup[];
  /** When each file that is no longer needed was first found so. */
  readonly retired: Readonly<Record<string, number>>;
}

export function filesOf(manifest: Omit<Manifest, "retired">): LakeFile[] {
  const { segments, fresh, ids, changedIds, traits, rollups } = manifest;
  return [...segments, ...fresh, ...ids, ...changedIds, ...traits, ...rollups];
}

/** The stamps of the manifest that this catalog last wrote to a lake, and of the one that it is writing. */
interface Claim extends Stored {
  readonly written?: string;
  readonly writing?: string;
}

const CLAIMS = new Documents<Claim>("lake", 1);

/** A project's manifest. Two data folders in one lake would delete each other's files, so it knows its own by a stamp. */
export class ManifestFile {
  readonly #catalog: Catalog;
  readonly #bucket: Bucket;
  readonly #url: string;

  constructor(catalog: Catalog, bucket: Bucket, url: string) {
    this.#catalog = catalog;
    this.#bucket = bucket;
    this.#url = url;
  }

  async read(listing: Listing, signal: AbortSignal): Promise<Manifest | undefined> {
    const claim = await this.#claim();
    const text = await this.#bucket.read(MANIFEST, signal);
    if (text === undefined && (listing.size > 0 || !claim.written)) return undefined;
    if (text === undefined)
      throw this.#refusal(
        'is empty, though this project has published there. Is it mounted? If it was wiped, run "footfall lake leave".',
      );
    const { format, stamp, ...manifest } = this.#parse(text);
    if (format !== FORMAT) throw this.#refusal(`has format ${format}, and this Footfall reads format ${FORMAT}.`);
    if (stamp === claim.writing) await this.#setClaim({ written: stamp });
    else if (stamp !== claim.written)
      throw this.#refusal("was last written by another data folder. Give each its own prefix.");
    return manifest;
  }

  async write(manifest: Manifest, signal: AbortSignal): Promise<void> {
    const stamp = randomUUID();
    const path = join(this.#catalog.scratchPath, stamp);
    await this.#setClaim({ written: (await this.#claim()).written, writing: stamp });
    try {
      await writeFile(path, JSON.stringify({ format: FORMAT, stamp, ...manifest }));
      await this.#bucket.upload(path, MANIFEST, signal);
    } finally {
      await rm(path, { force: true });
    }
    await this.#setClaim({ written: stamp });
  }

  /** An empty lake is then no cause for alarm. Its stamp is still known, should the manifest stay. */
  async disown(): Promise<void> {
    const { written, writing = written } = await this.#claim();
    await this.#setClaim({ writing });
  }

  #parse(text: string): Manifest & { format: number; stamp: string } {
    try {
      return JSON.parse(text);
    } catch {
      throw this.#refusal(`has a damaged ${MANIFEST}. Delete that file, and it is written again.`);
    }
  }

  async #claim(): Promise<Omit<Claim, keyof Stored>> {
    return (await this.#catalog.read(({ db }) => CLAIMS.list(db))).find(({ id }) => id === this.#url) ?? {};
  }

  async #setClaim(claim: Omit<Claim, keyof Stored>): Promise<void> {
    await this.#catalog.commit(({ db }) => CLAIMS.put(db, { id: this.#url, ...claim }));
  }

  #refusal(reason: string): FootfallError {
    return new FootfallError("lake_not_ours", `The lake at ${this.#url} ${reason}`, { kind: "fault" });
  }
}
