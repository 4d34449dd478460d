import { z } from "zod";
import { twins } from "../../settings/mistakes.ts";
import type { SettingsPart } from "../../settings/schema.ts";
import { count, httpUrl, milliseconds, oneOrMore, shellLine, text } from "../../settings/values.ts";
import { VERDICTS } from "../../settings/vocabulary.ts";

const mount = z.strictObject({
  url: httpUrl.describe("The deployed page."),
  selector: text.describe("Matches something that only the mounted app shows."),
  preview: shellLine
    .optional()
    .describe("Builds the app and serves it on $PORT, for the check before the deploy. Default: app.start."),
});

const service = z
  .strictObject({
    name: text,
    paths: oneOrMore.optional().describe("Globs: deploy it only when a batch touches one. Default: always."),
    deploy: shellLine.optional().describe("Runs in a worktree of the merged commit, and ends once that is serving."),
    rollback: shellLine.optional().describe("Runs in a worktree of the commit that was live before."),
    health: httpUrl.optional().describe("Must answer with a 2xx status."),
    probe: shellLine.optional().describe("A read-only command that exits with 0 when the service is well."),
    mount: mount.optional().describe("For a frontend: a real browser must show the app mounted."),
    manual: z
      .union([z.boolean(), text], { error: "expected true, or the instructions" })
      .default(false)
      .describe("Only a person can deploy it: true, or what they must do."),
  })
  .refine(({ deploy, manual }) => deploy !== undefined || manual !== false, "expected deploy, or manual");

const ship = z.strictObject({
  batch: z
    .strictObject({
      min: count(1).optional().describe("Default: 2. Fewer ship only when nothing else is coming."),
      max: count(1).optional().describe("Default: 5."),
    })
    .transform(({ min, max }) => ({ min: min ?? Math.min(2, max ?? 2), max: max ?? Math.max(5, min ?? 5) }))
    .refine(({ min, max }) => min <= max, "expected min to be no more than max")
    .prefault({}),
  auto: z
    .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.enum(VERDICTS)))
    .default(["proved"])
    .describe("Verdicts that ship without approval."),
  ci: z.enum(["required", "none"]).default("required").describe("`none` merges a pull request that has no checks."),
  testChecks: oneOrMore
    .default([])
    .describe("The checks that run the tests, all of which must pass. Default: told from the checks' names."),
  ciTimeout: milliseconds.prefault("1h").describe("How long CI may take before you are told."),
  integration: z
    .strictObject({ up: shellLine.optional(), run: shellLine, down: shellLine.optional() })
    .optional()
    .describe("A suite for the combined branch, run between its own up and down."),
  services: z.array(service).default([]).describe("In the order that they are deployed."),
  probeEnv: oneOrMore.default([]).describe("Variables that tasks' probes get, such as a read-only token."),
  deployTimeout: milliseconds.prefault("30m").describe("The deadline of one deploy or rollback."),
  healthTimeout: milliseconds.prefault("30s").describe("How long a deployed service may take to answer and to mount."),
  soak: milliseconds.optional().describe("Repeat the live checks after this long, before the tasks are done."),
});

const keys = {
  delivery: z
    .enum(["review", "ship"])
    .default("review")
    .describe("review: stop in 4-ready. ship: batch, merge, deploy and verify live."),
  ship: ship.prefault({}).describe("How `delivery: ship` works."),
};

export type Service = z.output<typeof service>;

declare module "../../settings/schema.ts" {
  interface Settings {
    delivery: z.output<typeof keys.delivery>;
    ship: z.output<typeof ship>;
  }
}

export const shipSettings: SettingsPart = {
  keys,
  check: ({ delivery, forge, ship: { services } }) => [
    ...twins(services, ["ship", "services"], "services"),
    ...(delivery === "ship" && !forge
      ? [{ at: ["delivery"], message: "ship needs `forge`, since every batch is a pull request" }]
      : []),
  ],
};
