import type { Catalog } from "../catalog.ts";

export async function expireTrash(_catalog: Catalog): Promise<void> {}
