import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { isFile, readText } from "../system/files.ts";
import type { Environment } from "../system/process.ts";
import { type Adapter, type Launch, modelFlag, resumeArguments } from "./adapter.ts";
import type { AgentRequest } from "./agent.ts";
import { plainSchema } from "./answer.ts";
import { eventReader, READ_TOOLS } from "./claude/events.ts";
import { claudeSession } from "./claude/usage.ts";
import { isObject, parseObject } from "./json.ts";
import { cloudLogin, type OwnFiles } from "./own-files.ts";
import type { Progress } from "./progress.ts";
import { inHome } from "./sessions.ts";

const MANAGED_FOLDER = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";

/** The MCP servers that a company manages, as entries of `deniedMcpServers`. */
function managedServers(): { serverName: string }[] {
  const file = path.join(MANAGED_FOLDER, "managed-mcp.json");
  const servers = isFile(file, "read") && parseObject(readText(file)?.trim() ?? "")?.mcpServers;
  return Object.keys(isObject(servers) ? servers : {}).map((serverName) => ({ serverName }));
}

function accessFlags({ access, fence }: AgentRequest, isManaged: boolean): string[] {
  // Its own sandbox cannot be nested everywhere, and would keep tests from the services on loopback.
  const settings = {
    disableAllHooks: true,
    ...(fence && { sandbox: { enabled: false } }),
    ...(isManaged && { deniedMcpServers: managedServers() }),
  };
  if (access === "read") {
    // `--restricted` would also skip the user's own settings, and a login can live there.
    return [
      ...["--tools", READ_TOOLS.join(","), "--permission-mode", "dontAsk", "--setting-sources", "user"],
      ...["--disable-slash-commands", "--settings", JSON.stringify(settings)],
    ];
  }
  // Write and Edit are not in `--allowedTools`: there they would reach outside the worktree.
  return [
    ...["--tools", [...READ_TOOLS, "Edit", "Write", "Bash"].join(",")],
    ...["--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
    ...["--settings", JSON.stringify(settings)],
  ];
}

const homeOf = (env: Environment): string => env.CLAUDE_CONFIG_DIR ?? inHome(env, ".claude");

function launch(request: AgentRequest, progress: Progress): Launch {
  progress.spending.stopsItself = true;
  return {
    ...invocation(request, progress, false),
    // Where a company manages the MCP servers, Claude Code refuses `--strict-mcp-config`. Only that refusal
    // proves that it will leave out the project's servers without the flag.
    fallback: (output) =>
      /cannot use --strict-mcp-config/.test(output) ? invocation(request, progress, true) : undefined,
  };
}

function invocation(request: AgentRequest, progress: Progress, isManaged: boolean): Launch {
  const { budgetUsd } = request;
  return {
    command: [
      ...["claude", "-p", "--output-format", "stream-json", "--verbose"],
      ...(isManaged ? ["--disallowedTools", "mcp__*"] : ["--strict-mcp-config"]),
      ...["--json-schema", JSON.stringify(plainSchema(request.answerSchema))],
      ...modelFlag(request),
      ...resumeArguments(request, "--resume"),
      ...(budgetUsd === undefined ? [] : ["--max-budget-usd", String(budgetUsd)]),
      ...accessFlags(request, isManaged),
    ],
    env: {
      // A background command would keep the process alive after its result, and then start another turn.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      // Otherwise `@~/.ssh/id_rsa` in a task or a diff sends that file to the model, whatever the tools may read.
      CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
    },
    input: request.prompt,
    ...eventReader(request, homeOf(request.env), progress),
  };
}

function ownFiles(env: Environment): OwnFiles {
  const settings = bestEffort(() => readText(path.join(homeOf(env), "settings.json"))) ?? "";
  const uses = (cloud: string): boolean =>
    Boolean(env[`CLAUDE_CODE_USE_${cloud}`]) || settings.includes(`_USE_${cloud}`);
  const cloud = cloudLogin(env, { aws: uses("BEDROCK"), google: uses("VERTEX"), azure: uses("FOUNDRY") });
  const folder = {
    path: homeOf(env),
    settings: [
      "settings.json",
      ".claude.json",
      "CLAUDE.md",
      "rules",
      "agents",
      "skills",
      "commands",
      "plugins",
      "local",
    ],
    logins: [".credentials.json"],
    sessions: ["projects", "sessions", "session-env", "shell-snapshots", "todos", "tasks", "debug", "statsig"],
  };
  return {
    folders: [folder],
    secrets: [inHome(env, ".claude.json"), inHome(env, ".claude.json.backup")],
    // On macOS its login is in the keychain.
    read: [...cloud.read, inHome(env, "Library/Keychains")],
    variables: new RegExp(`^((ANTHROPIC|CLAUDE)_\\w+${cloud.variables})$`),
  };
}

export const claude: Adapter = {
  install: "Install it with `npm install -g @anthropic-ai/claude-code`.",
  billedKeys: ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
  childVariables: [
    "CLAUDECODE|CLAUDE_(PID|EFFORT|ENV_FILE|PROJECT_DIR|JOB_DIR|(SESSION|PLUGIN|AGENT_SDK|BG)_\\w+)",
    "CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|TASK_LIST_ID|\\w+_FILE_DESCRIPTOR|(SESSION|CHILD|MESSAGING|BRIDGE)_\\w+)",
    "CLAUDE_CODE_(\\w+_SESSION_IDS?|(STARTER|PERSONS)_\\w+)",
  ],
  ownFiles,
  readSession: claudeSession,
  program: () => "claude",
  launch,
};
