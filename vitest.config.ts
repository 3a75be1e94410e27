import { defineConfig } from "vitest/config";

// Files share their worker, since loading the sources again for each would take a fifth of the time.
export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    maxWorkers: "100%",
    isolate: false,
    restoreMocks: true,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
