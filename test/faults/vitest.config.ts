import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/faults/*.fault.ts"], maxConcurrency: 3, testTimeout: 600_000 },
});
