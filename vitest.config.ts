import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** A long file that starts late leaves the other cores idle at the end. Vitest's own order is by size on a fresh clone. */
const LONGEST =
  /test\/(deliveries\/(ship\/burndown|merge)|gates\/(check\/stage|verify\/proof)|app\/|agents\/(opencode|gemini|whole-task)|engine\/|ladder\/tools)/;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isLong = ({ moduleId }: TestSpecification): number => Number(LONGEST.test(moduleId));
    return (await super.sort(files)).sort((one, other) => isLong(other) - isLong(one));
  }
}

/** `npm run test:quick` runs these: the tests of pure decisions and parsers, and one whole task. */
const QUICK = [
  "agents/{answer,errors}",
  "board/content",
  "cli/first-task",
  "collab/texts",
  "deliveries/ship/*decisions",
  "diff/*",
  "docs/*",
  "engine/{clock,plan}",
  "forge/address",
  "gates/check/audit",
  "ladder/{compare*,read*}",
  "pulls/words",
  "settings/{load,schema}",
  "system/helpers",
];

export default defineConfig(({ mode }) => ({
  test: {
    include: (mode === "quick" ? QUICK : ["**/*"]).map((name) => `test/${name}.test.ts`),
    exclude: ["**/fixtures/**", "**/node_modules/**"],
    globalSetup: ["test/support/build.ts", "test/forge/support/servers.ts"],
    // Deadlines for hangs only: no test asserts a speed.
    testTimeout: 180_000,
    hookTimeout: 600_000,
    // Tests also wait, for a retry or a silent agent, so one worker a core would leave cores idle.
    maxWorkers: availableParallelism() + 1,
    sequence: { sequencer: LongestFirst },
    maxConcurrency: 2,
  },
}));
