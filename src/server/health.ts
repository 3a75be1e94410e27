import type { FastifyInstance } from "fastify";
import type { Folder } from "../library/folder.ts";

/**
 * `/health` is 200 for as long as the server answers: a restart would mend no upkeep, and would stop collection.
 * It needs no key, so it names no project.
 */
export function addHealth(app: FastifyInstance, folder: Folder): void {
  app.get("/health", async () => {
    const jobs = [...new Set(folder.upkeep.failing().map(({ job }) => job))].sort();
    return jobs.length === 0 ? { status: "ok" } : { status: "degraded", upkeep: "failing", jobs };
  });
}
