import { z } from "zod";
import { forge } from "./schema-forge.ts";
import { temporal } from "./schema-temporal.ts";
import { count, milliseconds, oneOrMore, projectPath, projectPaths, shellLine, text } from "./values.ts";
import { CLIS, DAYS } from "./vocabulary.ts";

const rung = z.strictObject({
  name: text.describe("What receipts call it."),
  run: shellLine.describe("A shell command. It must end by itself: no watch mode."),
  tests: z.boolean().default(false).describe("It runs tests, so it can prove a change."),
  paths: oneOrMore.optional().describe("Globs: run only when the change touches one."),
  cold: projectPaths.default([]).describe("Globs of ignored files to delete first, such as incremental build state."),
  report: projectPath.optional().describe("A report file that the command writes, read in place of its output."),
  only: text
    .refine((line) => line.includes("{files}"), "expected {files} in the command")
    .optional()
    .describe("A quick form that runs just {files}, for reverts and reruns."),
});

const sandbox = z.boolean().default(false).describe("Confine what the writer's commands can change.");
const passEnv = oneOrMore.default([]).describe("Variables to pass on that would otherwise be withheld.");
const agent = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.enum(CLIS), model: text.optional(), sandbox, passEnv }),
  z.strictObject({
    kind: z.literal("command"),
    run: z
      .array(z.union([z.string(), z.number().transform(String)], { error: "expected a word; put it in quotes" }), {
        error: "expected the program and its arguments as a list, such as [node, agent.mjs]",
      })
      .min(1)
      .describe("The program and its arguments."),
    sandbox,
    passEnv,
  }),
]);

const roles = z.strictObject({
  default: text.default("claude").describe("The agent for every role that names none."),
  expander: text.optional(),
  writer: text.optional(),
  reviewer: oneOrMore
    .refine((names) => names.length > 0, "expected at least one agent")
    .optional()
    .describe("One agent or several; all findings count."),
  checker: text.optional(),
  triager: text.optional(),
  improver: text.optional(),
  planner: text.optional(),
  scorer: text.optional(),
  fallback: text.optional().describe("Stands in for an agent that is at its usage limit, logged out or unreachable."),
});

const limits = z.strictObject({
  ready: count(1).default(3).describe("No new task starts while 4-ready holds this many."),
  blocked: count(1).default(11).describe("No new task starts while 7-blocked holds this many."),
  branched: count(1).default(3).describe("No new task starts while 2-branched holds this many."),
  writesPerTick: count(1).default(2),
  parallel: count(1)
    .max(256)
    .optional()
    .describe("Tasks in flight at once. Default: 1, or in ship mode a whole batch."),
  ladders: count(1)
    .max(256)
    .optional()
    .describe("Ladders that may run at once on one machine. Default: 1, since few test suites can run twice at once."),
  repairs: count(0).default(2).describe("Repair rounds in each attempt."),
  attempts: count(1).default(2),
  agentTimeout: milliseconds.prefault("30m"),
  agentIdle: milliseconds
    .optional()
    .describe("Ends an agent that prints nothing for this long. Default: 15m, and never for a command agent."),
  rungTimeout: milliseconds.prefault("15m").describe("Also the deadline of setup, up and down."),
  dailySpend: z.number().min(0).optional().describe("US dollars in one local day."),
  taskSpend: z.number().min(0).optional().describe("US dollars for one task."),
  dailyTokens: count(0).optional().describe("Tokens in one local day."),
  taskTokens: count(0).optional().describe("Tokens for one task."),
  onUsageLimit: z.enum(["wait", "stop"]).default("wait").describe("Sleep until the limit resets, or stop there."),
});

const clockTime = z.string().regex(/^(([01]?\d|2[0-3]):[0-5]\d|24:00)$/, "expected a time such as 09:00");

function isZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const window = z.strictObject({
  days: z
    .array(z.string().toLowerCase().pipe(z.enum(DAYS)))
    .min(1)
    .default([...DAYS])
    .describe("mon to sun: the days on which it opens."),
  from: clockTime.default("00:00"),
  to: clockTime.default("24:00").describe("If not later than `from`, it is on the next day."),
  zone: text.refine(isZone, "expected a time zone such as Europe/Berlin").optional(),
});

const signIn = z
  .strictObject({
    state: text.optional().describe("A browser state that Playwright saved: cookies and local storage."),
    script: text.optional().describe("An ES module whose default export signs in, given { page, url }."),
    selector: text.describe("Matches something that only a signed-in page shows."),
  })
  .refine(({ state, script }) => (state === undefined) !== (script === undefined), "expected either state or script");

const app = z.strictObject({
  start: shellLine.describe("Starts the app on $PORT, and keeps running."),
  ready: text
    .regex(/^\/(?![/\\])/, "expected a path that starts with /, such as /health")
    .default("/")
    .describe("A path that answers once the app is up."),
  timeout: milliseconds.prefault("60s").describe("How long the app may take to answer."),
  specTimeout: milliseconds
    .optional()
    .describe(
      "The deadline of one run of the checker's spec. Default: 1m, or a shorter limits.rungTimeout or limits.agentTimeout.",
    ),
  browser: text.optional().describe("Chromium, Chrome or Edge. Default: the first on PATH or in the usual places."),
  signIn: signIn.optional().describe("For an app that needs a signed-in user."),
});

const own = z.strictObject({
  version: z.literal(1, "expected 1; a later format needs a later foldloop").default(1),
  tasks: text.default("todos").describe("The board's folder; it may be outside the repository."),
  base: text.optional().describe("The branch to build on. Default: the repository's default branch."),
  setup: shellLine
    .optional()
    .describe("Makes a fresh worktree usable. It runs again when a manifest or lockfile changes."),
  copy: projectPaths.default([]).describe("Ignored files that a worktree needs, as paths or globs."),
  up: shellLine.optional().describe("Starts throwaway services for one job, named by $FOLDLOOP_SLOT."),
  down: shellLine.optional().describe("Stops them."),
  verify: z.array(rung).default([]).describe("The ladder, in order."),
  testFiles: oneOrMore.optional().describe("Globs of test files. Default: each language's usual conventions."),
  agents: z.record(z.string(), agent).default({}),
  roles: roles.prefault({}),
  limits: limits.prefault({}),
  window: window.optional().describe("When new work may start. Default: always."),
  app: app.optional().describe("How to run the app, for the UI check. Without it no check runs."),
  forge: forge.optional().describe("The host of pull requests and issues. Without it nothing is fetched or pushed."),
  temporal: temporal.optional().describe("Runs jobs on other machines, through Temporal. Default: on this one."),
  notify: shellLine.optional().describe("Gets an event as JSON on stdin when something needs you, or the loop stops."),
  spec: projectPaths.optional().describe("The standing spec. Default: VISION.md, AGENTS.md and PRD.md."),
  prompts: text.default(".foldloop/prompts").describe("A folder whose <role>.md files replace the built-in prompts."),
});

/** What a feature adds to the settings. It declares the types of its keys in its own folder. */
export interface SettingsPart {
  keys?: z.ZodRawShape;
  limits?: z.ZodRawShape;
  /** Finds the mistakes that no one value shows. */
  check?(settings: Settings): Mistake[];
}

export interface Mistake {
  at: PropertyKey[];
  message: string;
}

export function settingsSchema(parts: readonly SettingsPart[] = []): z.ZodType<Settings> {
  const added = (of: "keys" | "limits"): z.ZodRawShape => Object.assign({}, ...parts.map((part) => part[of]));
  const schema: z.ZodType = own.extend({ ...added("keys"), limits: limits.extend(added("limits")).prefault({}) });
  return schema as z.ZodType<Settings>;
}

/** What an editor checks foldloop.yaml against: the values as they are written. */
export function settingsJsonSchema(parts: readonly SettingsPart[]): z.core.JSONSchema.JSONSchema {
  return { title: "foldloop.yaml", ...z.toJSONSchema(settingsSchema(parts), { io: "input", target: "draft-7" }) };
}

/** Durations are in milliseconds. */
export interface Settings extends z.output<typeof own> {
  limits: Limits;
}
export interface Limits extends z.output<typeof limits> {}
export type Rung = Settings["verify"][number];
export type AgentSettings = Settings["agents"][string];
export type Window = NonNullable<Settings["window"]>;
export type AppSettings = NonNullable<Settings["app"]>;
export type ForgeSettings = NonNullable<Settings["forge"]>;
export type TemporalSettings = NonNullable<Settings["temporal"]>;
