import type { Machinery } from "./held-folder.ts";

/** How a project reaches its folder. */
export interface Access {
  info(): { readonly name: string; readonly timezone: string };
  using<T>(work: (parts: Machinery & { readonly timezone: string }) => Promise<T>): Promise<T>;
  /** Closes the project, so that the next call opens it afresh. */
  reopen(): Promise<void>;
  /** Copies the project's log of erasures to the folder's backups. Resolves to a warning for each that is out of reach. */
  afterErasure(): Promise<string[]>;
  close(): Promise<void>;
}
