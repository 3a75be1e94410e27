import type { Commit } from "./catalog.ts";
import type { Connection } from "./database.ts";

/** In an import's commit, after its links: adds the signed-in users among its staged rows to `signed_in`. */
export async function noteStagedSignIns(_commit: Commit): Promise<void> {}

/** Fills `signed_in` for a catalog of format 1, which kept no such list. */
export async function inferSignIns(_db: Connection): Promise<void> {}
