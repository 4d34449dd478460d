import { type Adapter, CLI_IDLE_MS, type Launch, modelFlag, type Reader } from "./adapter.ts";
import type { AgentRequest, Ending } from "./agent.ts";
import { finished, plainSchema } from "./answer.ts";
import { apiError, VENDOR, WORK_REASONS } from "./claude-errors.ts";
import { managedServers, refusesStrictMcp } from "./claude-managed.ts";
import { byError, failed, notReadOnly, outage } from "./failures.ts";
import { isObject, type JsonObject, listAt, numberAt, textAt, valueAt } from "./json.ts";
import { eachKind } from "./price.ts";
import { canRun } from "./programs.ts";
import type { Progress } from "./progress.ts";
import { noSandbox, refusalWithoutBubblewrap } from "./sandbox.ts";
import { inHome } from "./sessions.ts";
import { claudeSession, claudeTokens, countClaudeReply } from "./usage.ts";

const READ_TOOLS = ["Read", "Grep", "Glob"];
const ANSWER_TOOL = "StructuredOutput";
/** Claude Code adds these by itself, and they touch nothing. */
const INERT_TOOLS = [ANSWER_TOOL, "DeferredToolPlaceholder"];
const SANDBOX = { enabled: true, allowUnsandboxedCommands: false, failIfUnavailable: true };

function accessFlags({ access, agent }: AgentRequest, isManaged: boolean): string[] {
  const settings = { disableAllHooks: true, ...(isManaged && { deniedMcpServers: managedServers() }) };
  if (access === "read") {
    // `--restricted` would also skip the person's own settings, and a login can live there.
    return [
      ...["--tools", READ_TOOLS.join(","), "--permission-mode", "dontAsk", "--setting-sources", "user"],
      ...["--disable-slash-commands", "--settings", JSON.stringify(settings)],
    ];
  }
  // Write and Edit are not in `--allowedTools`: there they would reach outside the worktree.
  return [
    ...["--tools", [...READ_TOOLS, "Edit", "Write", "Bash"].join(",")],
    ...["--permission-mode", "acceptEdits", "--allowedTools", "Bash"],
    ...["--settings", JSON.stringify({ ...settings, ...(agent.sandbox && { sandbox: SANDBOX }) })],
  ];
}

function unsafeOffer(init: JsonObject): string | undefined {
  const tools = listAt(init, "tools")?.map(String);
  const servers = listAt(init, "mcp_servers");
  if (!tools || !servers) return "it did not list its tools and MCP servers";
  const extra = tools.filter((tool) => !READ_TOOLS.includes(tool) && !INERT_TOOLS.includes(tool));
  if (extra.length > 0) return `it offered ${extra.join(", ")}`;
  if (servers.length > 0) return `it loaded the MCP server ${servers.map((one) => textAt(one, "name")).join(", ")}`;
  return undefined;
}

function reader({ access, env }: AgentRequest, progress: Progress): Reader {
  let isCleared = access === "write";
  let result: JsonObject | undefined;
  const { spending } = progress;
  let errorName: string | undefined;
  let resetsAt: number | undefined;

  function system(event: JsonObject): void {
    spending.follow(claudeSession, env.CLAUDE_CONFIG_DIR ?? inHome(env, ".claude"), textAt(event, "session_id"));
    if (event.subtype === "init" && access === "read") {
      const unsafe = unsafeOffer(event);
      if (unsafe) progress.cutShort(notReadOnly(VENDOR, unsafe));
      isCleared = !unsafe;
    } else if (event.subtype === "api_retry") {
      const status = numberAt(event, "error_status");
      const name = textAt(event, "error");
      const detail = status ? `HTTP ${status}, ${name}` : "no reply";
      progress.retrying(apiError(name, status, detail, resetsAt) ?? outage(VENDOR, detail));
    }
  }

  function assistant(event: JsonObject): void {
    errorName = textAt(event, "error");
    if (errorName) return;
    if (!isCleared) progress.cutShort(notReadOnly(VENDOR, "it did not list its tools"));
    countClaudeReply(spending.meter, event);
    for (const block of listAt(event, "message.content") ?? []) {
      const isWork = textAt(block, "type") === "tool_use" && textAt(block, "name") !== ANSWER_TOOL;
      if (!isWork) progress.replied(textAt(block, "text"));
      else progress.toolBegan(textAt(block, "id") ?? "", textAt(block, "name") ?? "", valueAt(block, "input"));
    }
  }

  function user(event: JsonObject): void {
    for (const block of listAt(event, "message.content") ?? []) {
      const id = textAt(block, "tool_use_id");
      if (id) progress.toolEnded(id, valueAt(block, "is_error") ? textAt(block, "content") : undefined);
    }
  }

  function total(event: JsonObject): void {
    result = event;
    const models = (isObject(event.modelUsage) ? Object.values(event.modelUsage) : []).map(claudeTokens);
    spending.finishSession();
    spending.meter.countTotal(eachKind((kind) => models.reduce((sum, tokens) => sum + tokens[kind], 0)));
    spending.meter.countTotal(claudeTokens(event.usage));
    spending.meter.reportedUsd = numberAt(event, "total_cost_usd");
  }

  return {
    read(line, stream): void {
      const event = progress.event(line, stream);
      if (event?.type === "system") system(event);
      else if (event?.type === "assistant") assistant(event);
      else if (event?.type === "user") user(event);
      else if (event?.type === "result") total(event);
      else if (event?.type === "rate_limit_event") {
        const seconds = numberAt(event, "rate_limit_info.resetsAt");
        resetsAt = seconds && textAt(event, "rate_limit_info.status") === "rejected" ? seconds * 1000 : undefined;
      }
    },
    ending(exitCode): Ending | undefined {
      if (!result) return undefined;
      const text = textAt(result, "result") ?? listAt(result, "errors")?.join(" ") ?? "";
      if (result.subtype === "error_max_budget_usd") return { kind: "over-budget" };
      const said = text || String(result.terminal_reason ?? result.subtype);
      const isWork = result.subtype === "error_max_turns" || WORK_REASONS.includes(result.terminal_reason);
      // An API's failure comes with the subtype "success".
      if (result.is_error && (errorName || result.terminal_reason === "api_error")) {
        const known = apiError(errorName, numberAt(result, "api_error_status"), said, resetsAt);
        return known ?? (isWork ? failed(VENDOR, said) : progress.unknownError(VENDOR, said));
      }
      if (!isCleared) return notReadOnly(VENDOR, "it did not list its tools");
      // The work stands, and the caller knows which roles can do without an answer.
      if (result.subtype === "error_max_structured_output_retries") return finished("");
      if (result.is_error && !isWork) {
        // Only `errors` is sure to hold none of the model's words.
        return byError(VENDOR, listAt(result, "errors")?.join(" ") ?? "") ?? progress.unknownError(VENDOR, said);
      }
      if (result.is_error || exitCode !== 0) return failed(VENDOR, said);
      return finished(text, isObject(result.structured_output) ? result.structured_output : undefined);
    },
  };
}

async function sandboxRefusal(request: AgentRequest): Promise<Ending | undefined> {
  if (process.platform === "darwin") return undefined;
  if (!canRun("socat", request.env, request.cwd)) return noSandbox(request, "socat was not found", "Install socat.");
  return refusalWithoutBubblewrap(request);
}

async function launch(request: AgentRequest, progress: Progress): Promise<Launch | Ending> {
  const { agent, access } = request;
  progress.spending.stopsItself = true;
  const refusal = agent.sandbox && access === "write" && (await sandboxRefusal(request));
  if (refusal) return refusal;
  return {
    ...invocation(request, progress, false),
    // Only its own refusal shows that it will leave out the project's servers without the flag.
    instead: (output) => (refusesStrictMcp(output) ? invocation(request, progress, true) : undefined),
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
    ...reader(request, progress),
  };
}

export const claude: Adapter = {
  install: "Install it with `npm install -g @anthropic-ai/claude-code`.",
  billedKeys: ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"],
  idleMs: CLI_IDLE_MS,
  readSession: claudeSession,
  program: () => "claude",
  launch,
};
