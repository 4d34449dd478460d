import { z } from "zod";
import { oneOrMore } from "./values.ts";

export const sandbox = z.strictObject({
  write: oneOrMore
    .default([])
    .describe(
      "More folders or files that fenced processes may write, such as `~/.gradle`. A missing one is made as a folder.",
    ),
  read: oneOrMore
    .default([])
    .describe(
      "Paths that fenced processes may read though the fence hides them, such as `~/.npmrc`. A socket may be one.",
    ),
  env: oneOrMore.default([]).describe("The names of secret variables that fenced processes get, such as `NPM_TOKEN`."),
  network: z
    .boolean()
    .default(true)
    .describe(
      "With `false`, the checks reach no network, not even this machine's services. Agents, `setup` and the app keep theirs.",
    ),
});

export type SandboxSettings = z.output<typeof sandbox>;
