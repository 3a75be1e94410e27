import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/faults/*.fault.ts"], testTimeout: 180_000 },
});
