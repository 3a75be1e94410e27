import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/cluster/*.cluster.ts"], testTimeout: 300_000, hookTimeout: 300_000 },
});
