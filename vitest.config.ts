import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["**/fixtures/**", "**/node_modules/**"],
    globalSetup: ["test/support/build.ts"],
    // Deadlines for hangs only: no test asserts a speed.
    testTimeout: 180_000,
    hookTimeout: 600_000,
    maxWorkers: "100%",
    maxConcurrency: 2,
  },
});
