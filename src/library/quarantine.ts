import { countQuarantined, type QuarantineCounts } from "../store/quarantine/listing.ts";
import type { Access } from "./access.ts";

export class Quarantine {
  readonly #access: Access;

  constructor(access: Access) {
    this.#access = access;
  }

  counts(): Promise<QuarantineCounts> {
    return this.#access.using(({ store }) => store.catalog.read(({ db }) => countQuarantined(db)));
  }
}
