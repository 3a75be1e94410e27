import type { Access } from "./access.ts";

export class Quarantine {
  readonly access: Access;

  constructor(access: Access) {
    this.access = access;
  }
}
