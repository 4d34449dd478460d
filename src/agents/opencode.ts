import { type Adapter, CLI_IDLE_MS, type Launch, modelFlag, type Reader } from "./adapter.ts";
import type { AgentRequest, Ending } from "./agent.ts";
import { finished, promptWithSchema, TextEnd } from "./answer.ts";
import { byError, failed, loggedOut, notReadOnly, outage, unknownModel, type Vendor } from "./failures.ts";
import { isObject, type JsonObject, numberAt, parseObject, textAt, valueAt } from "./json.ts";
import type { Progress } from "./progress.ts";
import { noSandbox } from "./sandbox.ts";
import { setAside } from "./set-aside.ts";
import { opencodeTokens } from "./usage.ts";

const VENDOR: Vendor = { title: "OpenCode", login: "Run `opencode auth login`, or check its provider's API key." };
const READ_TOOLS = ["read", "grep", "glob"];
// Its plan agent is not read-only: the shell still writes.
const READER = { "*": "deny", ...Object.fromEntries(READ_TOOLS.map((tool) => [tool, "allow"])) };
// A question would end the run, and what a subagent spends is not in the events.
const WRITER = { external_directory: "deny", question: "deny", task: "deny" };
/** It runs a project's plugins even with its project settings turned off, and `--pure` would drop login plugins. */
const PROJECT_SETTINGS = [".opencode", "opencode.json", "opencode.jsonc"];
/** It prints a tool only once the tool has ended, so a whole step counts as one. */
const STEP = "step";
/** At a usage limit it sleeps until the reset without a word. A passing rate limit is retried sooner than this. */
const PATIENCE_MS = { beforeWork: 6000, duringWork: 90_000 };

/** Those of its errors that come from the work. */
const WORK_ERRORS: readonly unknown[] = [
  "ContextOverflowError",
  "ContentFilterError",
  "MessageOutputLengthError",
  "StructuredOutputError",
];

function apiError(error: unknown): Ending | undefined {
  const message = textAt(error, "data.message") ?? textAt(error, "name") ?? "";
  if (textAt(error, "name") === "ProviderAuthError") return loggedOut(VENDOR, message);
  if (WORK_ERRORS.includes(textAt(error, "name"))) return failed(VENDOR, message);
  const seconds = Number(textAt(error, "data.responseHeaders.retry-after"));
  return byError(
    VENDOR,
    message,
    numberAt(error, "data.statusCode"),
    seconds ? Date.now() + seconds * 1000 : undefined,
  );
}

function reader({ access }: AgentRequest, progress: Progress): Reader {
  const words = new TextEnd();
  let finish: string | undefined;
  let error: unknown;
  let steps = 0;
  let missingModel: string | undefined;
  let patience: NodeJS.Timeout | undefined;

  /** Its events say nothing of retries, and hide an unknown model; its own log on stderr has both. */
  function notice(line: string): void {
    if (!/^timestamp=\S+ level=ERROR /.test(line)) return;
    missingModel ??= / error="ProviderModelNotFoundError: ([^"]*)/.exec(line)?.[1];
    const message = / message="stream error" .* small=false .* error\.error="?(.*?)"?$/.exec(line)?.[1];
    if (message === undefined) return;
    const trouble = byError(VENDOR, message) ?? outage(VENDOR, message);
    progress.retrying(trouble);
    clearTimeout(patience);
    if (trouble.kind !== "usage-limit") return;
    const wait = PATIENCE_MS[progress.hasReplied ? "duringWork" : "beforeWork"];
    patience = setTimeout(() => progress.trouble === trouble && progress.cutShort(trouble), wait);
  }

  function tool(event: JsonObject): void {
    const [id = "", name = ""] = [textAt(event, "part.callID"), textAt(event, "part.tool")];
    progress.toolBegan(id, name, valueAt(event, "part.state.input"));
    progress.toolEnded(id, textAt(event, "part.state.error"));
    // `invalid` stands in for a tool that is not on offer.
    const isHarmless = [...READ_TOOLS, "invalid"].includes(name) || textAt(event, "part.state.status") !== "completed";
    if (access === "read" && !isHarmless) progress.cutShort(notReadOnly(VENDOR, `it ran ${name}`));
  }

  return {
    read(line, stream): void {
      const event = progress.event(line, stream);
      if (stream === "stderr") notice(line);
      else if (event?.type === "tool_use") tool(event);
      else if (event?.type === "error") error = event.error;
      else if (event?.type === "step_start") {
        [finish, error] = [undefined, undefined];
        words.clear();
        progress.working(STEP);
      } else if (event?.type === "text") {
        const text = textAt(event, "part.text") ?? "";
        words.add(`${text}\n`);
        progress.replied(text);
      } else if (event?.type === "step_finish") {
        progress.toolEnded(STEP);
        finish = textAt(event, "part.reason") ?? "";
        const tokens = opencodeTokens(valueAt(event, "part.tokens"));
        progress.spending.meter.count(String(++steps), tokens, numberAt(event, "part.cost"));
        progress.watchSpend(finish === "tool-calls");
      }
    },
    ending(exitCode): Ending | undefined {
      if (missingModel) return unknownModel(VENDOR, missingModel);
      if (error === undefined) return exitCode === 0 && finish !== undefined ? finished(words.text) : undefined;
      const message = textAt(error, "data.message") ?? JSON.stringify(error);
      // Its words for an error of its own would pass for an outage.
      const known = valueAt(error, "data.ref") === undefined ? apiError(error) : undefined;
      return known ?? progress.unknownError(VENDOR, message);
    },
    close: () => clearTimeout(patience),
  };
}

function launch(request: AgentRequest, progress: Progress): Launch | Ending {
  const isReader = request.access === "read";
  if (request.agent.sandbox && !isReader) return noSandbox(request, "OpenCode has none", "Write with claude or codex.");
  const own = parseObject(request.env.OPENCODE_CONFIG_CONTENT || "{}");
  if (!own) {
    const next = "Make it plain JSON, or move it to OpenCode's settings file.";
    return { kind: "unusable", reason: "OPENCODE_CONFIG_CONTENT is not a JSON object", next };
  }
  const agent = { mode: "primary", permission: isReader ? READER : WRITER };
  const config = {
    ...own,
    agent: { ...(isObject(own.agent) && own.agent), foldloop: agent },
    share: "disabled",
    snapshot: false,
    // A language server would run the project's own plugins as soon as a file is read.
    ...(isReader && { lsp: false, formatter: false }),
  };
  const events = reader(request, progress);
  const aside = setAside(request.cwd, isReader ? PROJECT_SETTINGS : []);
  return {
    command: [
      ...["opencode", "run", "--format", "json", "--print-logs", "--log-level", "ERROR"],
      ...["--agent", "foldloop", "--title", "foldloop", ...(isReader ? [] : ["--auto"]), ...modelFlag(request)],
    ],
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      // It falls back to its default agent where it cannot load this one, so that is read-only too.
      ...(isReader && { OPENCODE_DISABLE_PROJECT_CONFIG: "1", OPENCODE_PERMISSION: JSON.stringify(READER) }),
    },
    input: promptWithSchema({ ...request, prompt: request.prompt + aside.note }),
    ...events,
    close(): void {
      aside.restore();
      events.close?.();
    },
  };
}

export const opencode: Adapter = {
  install: "Install it with `npm install -g opencode-ai`.",
  billedKeys: ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"],
  idleMs: CLI_IDLE_MS,
  program: () => "opencode",
  launch,
};
