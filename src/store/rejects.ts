import type { Catalog } from "./catalog.ts";

export async function expireRejects(_catalog: Catalog): Promise<void> {}
