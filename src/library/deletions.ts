import type { Access } from "./access.ts";

export class Deletions {
  readonly access: Access;

  constructor(access: Access) {
    this.access = access;
  }
}
