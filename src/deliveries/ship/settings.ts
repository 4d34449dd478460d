import { z } from "zod";
import { duplicateNames } from "../../settings/mistakes.ts";
import type { SettingsPart } from "../../settings/schema.ts";
import { count, httpUrl, milliseconds, oneOrMore, shellLine, text } from "../../settings/values.ts";
import { VERDICTS } from "../../settings/vocabulary.ts";

const mount = z.strictObject({
  url: httpUrl.describe("The address of the deployed page."),
  selector: text.describe("A selector that matches only once the app has rendered."),
  preview: shellLine
    .optional()
    .describe(
      "A command that builds the app and serves it on `$PORT`, for the check before the merge. The default is `app.start`.",
    ),
});

const service = z
  .strictObject({
    name: text.describe("The service's name. No two services may share one."),
    paths: oneOrMore
      .optional()
      .describe("Globs. If they are given, the service is deployed only when a batch touches a file that matches."),
    deploy: shellLine
      .optional()
      .describe(
        "The command that deploys the service. It runs in a worktree of the merged commit, and must end only once that version is serving. It is required unless `manual` is set.",
      ),
    rollback: shellLine
      .optional()
      .describe(
        "The command that puts the previous version back. It runs in a worktree of the commit that was live before.",
      ),
    health: httpUrl
      .optional()
      .describe("An address that must answer with a 2xx status after a deploy. Redirects are not followed."),
    probe: shellLine
      .optional()
      .describe(
        "A read-only command that exits with 0 when the service is healthy. It has 5 minutes, or `limits.rungTimeout` if that is shorter.",
      ),
    mount: mount
      .optional()
      .describe("A check for a frontend, in which a real browser must show that the app has rendered."),
    manual: z
      .union([z.boolean(), text], { error: "expected true, or the instructions" })
      .default(false)
      .describe(
        "Set this if only a person can deploy the service, either to `true` or to the instructions for that person.",
      ),
  })
  .refine(({ deploy, manual }) => deploy !== undefined || manual !== false, "expected deploy, or manual");

const ship = z.strictObject({
  batch: z
    .strictObject({
      min: count(1)
        .optional()
        .describe("The fewest tasks in a batch. The default is 2. Fewer ship only when nothing else is coming."),
      max: count(1).optional().describe("The most tasks in a batch. The default is 5."),
    })
    .transform(({ min, max }) => ({ min: min ?? Math.min(2, max ?? 2), max: max ?? Math.max(5, min ?? 5) }))
    .refine(({ min, max }) => min <= max, "expected min to be no more than max")
    .prefault({})
    .describe("How many tasks share one pull request."),
  auto: z
    .preprocess((value) => (typeof value === "string" ? [value] : value), z.array(z.enum(VERDICTS)))
    .default(["proved"])
    .describe(
      "The verdicts that ship without your approval. The default is `[proved]`. With `[]` you approve everything.",
    ),
  ci: z
    .enum(["required", "none"])
    .default("required")
    .describe(
      "Whether CI must have run the tests before a merge. With `none`, a pull request that has no checks is merged, but any checks that it has must still pass.",
    ),
  testChecks: oneOrMore
    .default([])
    .describe(
      "The names of the CI checks that run the tests, all of which must pass. By default foldloop guesses from the checks' names.",
    ),
  ciTimeout: milliseconds.prefault("1h").describe("How long CI may take before you are told."),
  integration: z
    .strictObject({
      up: shellLine.optional().describe("A command that starts the suite's services. It replaces the top-level `up`."),
      run: shellLine.describe("The command that runs the suite."),
      down: shellLine
        .optional()
        .describe("A command that stops the suite's services. It replaces the top-level `down`."),
    })
    .optional()
    .describe("A test suite that runs on the combined batch before its pull request is opened."),
  services: z.array(service).default([]).describe("The services to deploy, in the order that they are deployed."),
  probeEnv: oneOrMore
    .default([])
    .describe("The names of the variables that a task's probe is given, such as a read-only token."),
  deployTimeout: milliseconds.prefault("30m").describe("How long one deploy or rollback may take."),
  healthTimeout: milliseconds
    .prefault("30s")
    .describe("How long a deployed service may take to answer, and its page to render."),
  soak: milliseconds
    .optional()
    .describe("How long to wait before the live checks are repeated. By default they run once."),
});

const keys = {
  delivery: z
    .enum(["review", "ship"])
    .default("review")
    .describe(
      "What happens to finished work. With `review` it waits for you in 4-ready. With `ship` it is merged, deployed and checked in production.",
    ),
  ship: ship.prefault({}).describe("How work is merged and deployed with `delivery: ship`."),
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
    ...duplicateNames(services, ["ship", "services"], "services"),
    ...(delivery === "ship" && !forge
      ? [{ at: ["delivery"], message: "ship needs `forge`, since every batch is a pull request" }]
      : []),
  ],
};
