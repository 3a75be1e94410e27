import { scratchDoubles, scratchWords } from "../../kernels/scratch.ts";
import { Seeker, type Timelines } from "../../kernels/timelines.ts";
import type { CodeRuns } from "../index/block-codec.ts";
import { codeOf, entryOf, isListCode } from "../index/parts.ts";
import type { JointDictionary } from "./dictionary.ts";
import { type Job, traitParts } from "./job.ts";
import { mergeLists } from "./merge.ts";
import { without } from "./slot-sets.ts";
import type { ByBlock, Source } from "./source.ts";
import type { Sources } from "./sources.ts";

/** One person property. A person's value is their latest write, and in a tie the greatest text. */
export class Trait {
  /** The numbering of its codes. */
  readonly texts: JointDictionary;
  readonly #sources: Sources;
  readonly #readWrites: ByBlock<Timelines>;
  /** For each joined slot, the code of the whole person. */
  readonly #joinedCodes: Uint32Array;
  #block = -1;
  #writes: Timelines | undefined;

  constructor(property: string, job: Job, sources: Sources) {
    const [{ list }] = traitParts(property);
    const { stored, logged } = sources.of(list);
    this.texts = sources.jointDictionary([list], property);
    const reader = (source: Source): ByBlock<Timelines> => {
      const [times, codes] = [source.times(), source.codes(property)];
      const entries = this.texts.entriesOf(source.dictionary(property));
      return (block) => ({ ...times(block), values: jointCodes(codes(block), entries) });
    };
    const [readStored, readLogged] = [reader(stored), logged.map(reader)];
    this.#readWrites = (block) =>
      mergeLists([without(readStored(block), sources.staleIn(block)), ...readLogged.map((read) => read(block))]);
    this.#joinedCodes = codesOfJoined(job, property);
    this.#sources = sources;
  }

  /** The code of each row's person, for a list of this block with no rows between people. Blocks come in turn. */
  codesOf({ slots, ends }: Timelines, block: number): CodeRuns {
    if (block !== this.#block || !this.#writes) [this.#block, this.#writes] = [block, this.#readWrites(block)];
    const own = new Seeker(this.#writes);
    const written = this.#writes.values as Float64Array;
    const joined = this.#sources.joinedIn(block);
    const codes = scratchWords(slots.length);
    for (let person = 0, i = 0; person < slots.length; person++) {
      while (i < joined.slots.length && joined.slots[i] < slots[person]) i++;
      if (joined.slots[i] === slots[person]) codes[person] = this.#joinedCodes[joined.places[i]];
      else codes[person] = own.seek(slots[person]) ? latestCode(own, written) : 0;
    }
    return { ends, codes };
  }

  /** Notes the latest write under each joined slot of a block, at that slot's place. */
  noteJoined(block: number, times: Float64Array, codes: Uint32Array): void {
    const { slots, places } = this.#sources.joinedIn(block);
    if (slots.length === 0) return;
    const writes = this.#readWrites(block);
    const own = new Seeker(writes);
    for (let i = 0; i < slots.length; i++) {
      if (!own.seek(slots[i])) continue;
      times[places[i]] = own.times[own.end - 1];
      codes[places[i]] = latestCode(own, writes.values as Float64Array);
    }
  }
}

function jointCodes({ ends, codes }: CodeRuns, entries: Uint32Array): Float64Array {
  const values = scratchDoubles(ends.at(-1) ?? 0);
  for (let run = 0, row = 0; run < codes.length; run++) {
    const code = codes[run] && codeOf(entries[entryOf(codes[run])], isListCode(codes[run]));
    while (row < ends[run]) values[row++] = code;
  }
  return values;
}

function latestCode({ times, start, end }: Seeker, written: Float64Array): number {
  let code = 0;
  for (let row = end - 1; row >= start && times[row] === times[end - 1]; row--) code = Math.max(code, written[row]);
  return code;
}

function codesOfJoined({ joins: { owners }, joinedTraits }: Job, property: string): Uint32Array {
  const latest = new Map<number, { time: number; code: number }>();
  for (const { times, codes } of joinedTraits.flatMap((ofThread) => ofThread.get(property) ?? [])) {
    for (const [place, owner] of owners.entries()) {
      const { time = Number.NEGATIVE_INFINITY, code = 0 } = latest.get(owner) ?? {};
      if (times[place] > time || (times[place] === time && codes[place] > code))
        latest.set(owner, { time: times[place], code: codes[place] });
    }
  }
  return owners.map((owner) => latest.get(owner)?.code ?? 0);
}
