import path from "node:path";
import { cacheHome } from "../system/cache.ts";
import { type Environment, runProcess } from "../system/process.ts";
import { type Adapter, type Launch, modelFlag } from "./adapter.ts";
import type { AgentEnding, AgentRequest } from "./agent.ts";
import { classifyError, usageLimit, type Vendor } from "./failures.ts";
import { numberAt, textAt, valueAt } from "./json.ts";
import { tokensAt, withoutCached } from "./price.ts";
import { findProgram } from "./programs.ts";
import type { Progress } from "./progress.ts";
import { type AgentSession, followFiles, inHome, type SessionReader } from "./sessions.ts";

const VENDOR: Vendor = { title: "Copilot CLI", login: "Run `copilot login`, or set COPILOT_GITHUB_TOKEN." };
const TOKEN = "COPILOT_GITHUB_TOKEN";
/** Some models get `rg` in place of `grep`. */
const READ_TOOLS = ["view", "grep", "rg", "glob"];

const homeOf = (env: Environment): string => env.COPILOT_HOME || inHome(env, ".copilot");

/** Passes on the data of each new event of one type. */
function followEvents(
  session: AgentSession,
  type: RegExp,
  onEvent: (data: unknown, id: string) => void,
): ReturnType<SessionReader> {
  const files = (): string[] => [`session-state/${session.id}/events.jsonl`];
  return followFiles(session, files, type, (event) => onEvent(event.data, textAt(event, "id") ?? ""));
}

const readSession: SessionReader = (session, meter) =>
  followEvents(session, /^\{"type":"session\.usage_record"/, (data, id) => {
    meter.model = textAt(data, "usage.model") ?? meter.model;
    const tokens = tokensAt(valueAt(data, "usage"), {
      input: ["inputTokens"],
      cacheRead: ["cacheReadTokens"],
      cacheWrite: ["cacheWriteTokens"],
      output: ["outputTokens"],
    });
    meter.count(id, withoutCached(tokens));
  });

/** Copilot sends an error as a message and ends its turn normally. Only its own events tell that from the model's words. */
function lastError(session: AgentSession, progress: Progress): AgentEnding | undefined {
  let last: unknown;
  followEvents(session, /^\{"type":"(session\.error|assistant\.message)"/, (data) => {
    last = data;
  })(true);
  const [type, message = ""] = [textAt(last, "errorType"), textAt(last, "message")];
  if (type === undefined) return undefined;
  // Copilot's monthly quota comes with the status that elsewhere means no credit.
  if (type === "quota" || type === "rate_limit") return usageLimit(VENDOR, message);
  return classifyError(VENDOR, message, numberAt(last, "statusCode")) ?? progress.unknownError(VENDOR, message);
}

/**
 * Copilot unpacks 235 MB of its own code into a cache, where a writer must not change what the reviewer later runs. So
 * the person's copy fills their own cache from outside the fence, which can only read it. A copy from the worktree must
 * not run outside, and unpacks afresh each time.
 */
async function unpackedIn({ env, cwd, scratch, signal }: AgentRequest): Promise<string> {
  if (findProgram("copilot", env, cwd) !== findProgram("copilot", process.env, "/")) return scratch;
  const folder = path.resolve(cacheHome(), "../copilot");
  const { exitCode } = await runProcess({
    command: ["copilot", "--no-auto-update", "--version"],
    cwd: "/",
    env: { ...process.env, COPILOT_PKG_CACHE_HOME: folder },
    timeoutMs: 120_000,
    signal,
  });
  return exitCode === 0 ? folder : scratch;
}

async function launch(request: AgentRequest, progress: Progress): Promise<Launch> {
  const { converse } = await import("./acp/client.ts");
  const talk = converse(request, progress, {
    vendor: VENDOR,
    command: [
      ...["copilot", "--acp", "--no-auto-update", "--no-ask-user", "--no-remote-export", "--disable-builtin-mcps"],
      `--secret-env-vars=${TOKEN}`,
      ...modelFlag(request),
      ...(request.access === "read" ? [`--available-tools=${READ_TOOLS.join(",")}`] : []),
    ],
    env: {
      COPILOT_ALLOW_ALL: undefined,
      ...(request.fence && { COPILOT_PKG_CACHE_HOME: await unpackedIn(request) }),
    },
    notices: /^(Info|Warning|Error): /,
    onSession: (id) => progress.spending.follow(readSession, homeOf(request.env), id),
  });
  return {
    ...talk,
    ending(...exit): AgentEnding | undefined {
      const { session } = progress.spending;
      return (session && lastError(session, progress)) ?? talk.ending(...exit);
    },
  };
}

export const copilot: Adapter = {
  install: "Install it with `npm install -g @github/copilot`.",
  billedKeys: ["COPILOT_PROVIDER_API_KEY"],
  ownToken: TOKEN,
  childVariables: ["COPILOT_(CLI|CLI_RESOLVED_DIST_DIR|CLI_BINARY_VERSION|AGENT_SESSION_ID)"],
  // It runs a project's hooks and servers if the person has trusted any folder above the worktree.
  projectSettings: [".github", ".mcp.json", ".claude", ".agents"],
  ownFiles: (env) => ({
    folders: [
      {
        path: homeOf(env),
        settings: ["config.json", "settings.json", "copilot-instructions.md", "skills"],
        sessions: ["session-state"],
      },
    ],
    variables: /^COPILOT_\w+$/,
  }),
  readSession,
  program: () => "copilot",
  launch,
};
