import fs from "node:fs";
import path from "node:path";
import { tinyglobby } from "../system/libraries.ts";
import type { Environment } from "../system/process.ts";
import { type Adapter, type Launch, modelFlag, type OutputReader, resumeArguments } from "./adapter.ts";
import { type AgentEnding, type AgentRequest, INPUT_FOLDER } from "./agent.ts";
import { finished, promptWithSchema, TextTail } from "./answer.ts";
import { classifyError, failed, loggedOut, outage, refused, type Vendor } from "./failures.ts";
import { isObject, type JsonObject, numberAt, textAt, valueAt } from "./json.ts";
import type { OwnFiles } from "./own-files.ts";
import { cloudLogin } from "./own-files.ts";
import { type Tokens, tokensAt, withoutCached } from "./price.ts";
import type { Progress } from "./progress.ts";
import { followFiles, inHome, type SessionReader } from "./sessions.ts";

const VENDOR: Vendor = { title: "Gemini CLI", login: "Run `gemini` once and log in, or check GEMINI_API_KEY." };
const READ_TOOLS = ["list_directory", "read_file", "grep_search", "glob"];
// Plan mode is not read-only: the model can leave it by itself.
const READ_POLICY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ${JSON.stringify(READ_TOOLS)}
decision = "allow"
priority = 950
`;
const SYSTEM_FOLDER = process.platform === "darwin" ? "/Library/Application Support/GeminiCli" : "/etc/gemini-cli";
const EXIT_NO_LOGIN = 41;
const EXIT_TOO_MANY_TURNS = 53;
/** The exit codes for bad input, a broken sandbox, bad settings and an untrusted folder. */
const EXITS_OF_SET_UP: readonly unknown[] = [42, 44, 52, 55];
/** After an API error, Gemini's exit code is the HTTP status modulo 256. */
const STATUSES = [400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504, 529];

/** Why Gemini would ignore the policy in `file`. It then starts without one, and does not fail. */
export function whyPolicyIsIgnored(file: string, systemFolder = SYSTEM_FOLDER): string | undefined {
  const [managed] = tinyglobby().globSync("policies/*.toml", { cwd: systemFolder, absolute: true, dot: true });
  if (managed) return `it ignores --admin-policy while ${managed} exists`;
  return file.includes(",") ? `it cannot load a policy from a path with a comma, ${file}` : undefined;
}

/** Reads "Your quota will reset after 2h3m10s." */
export function resetTime(message: string, now: number): number | undefined {
  const wait = /(?:reset after|retry in) (?=\d)(?:(\d+)h)?(?:(\d+)m(?!s))?(?:([\d.]+)s)?/i.exec(message);
  const seconds = [3600, 60, 1].reduce((sum, unit, index) => sum + unit * Number(wait?.[index + 1] ?? 0), 0);
  return seconds > 0 ? now + Math.ceil(seconds) * 1000 : undefined;
}

function classify(message: string, status: number | undefined): AgentEnding | undefined {
  // Gemini's message about an empty reply mentions the context window, whatever the cause.
  if (message.startsWith("The model returned ")) return outage(VENDOR, message);
  return classifyError(VENDOR, message, status, resetTime(message, Date.now()));
}

/** Gemini's input count includes the cache. Its thinking tokens appear only in `total_tokens`. */
function geminiTotal(stats: unknown): Tokens {
  const tokens = tokensAt(stats, { input: ["input_tokens"], cacheRead: ["cached"], output: ["output_tokens"] });
  const output = Math.max(tokens.output, (numberAt(stats, "total_tokens") ?? 0) - tokens.input);
  return withoutCached({ ...tokens, output });
}

/** A reply is written again each time one of its tools moves on. Subagents have a folder named after the session. */
const geminiSession: SessionReader = (session, meter) =>
  followFiles(
    session,
    () => [`tmp/*/chats/session-*-${session.id.slice(0, 8)}.jsonl`, `tmp/*/chats/${session.id}/*.jsonl`],
    /"tokens"/,
    (record) => {
      const fields = { input: ["input", "tool"], cacheRead: ["cached"], output: ["output", "thoughts"] };
      meter.model = textAt(record, "model") ?? meter.model;
      meter.count(textAt(record, "id") ?? "", withoutCached(tokensAt(record.tokens, fields)));
    },
  );

function reader({ access, env }: AgentRequest, progress: Progress): OutputReader {
  const lastMessage = new TextTail();
  const toolNames = new Map<string, string>();
  const { spending } = progress;
  const home = homeOf(env);
  let result: JsonObject | undefined;
  let warning = "";

  /** Retries and ignored policies appear only in the log on stderr. */
  function readStderr(line: string): void {
    const retry = /^Attempt \d+ failed(?: with (?:status )?(\d{3}))?/.exec(line);
    if (retry) progress.retrying(classify(line, retry[1] ? Number(retry[1]) : undefined) ?? outage(VENDOR, line));
    if (access === "read" && /Ignoring --admin-policy|\[ADMIN\] Policy file error/.test(line)) {
      progress.abort(refused(VENDOR, "notReadOnly", line));
    }
  }

  function endMessage(): void {
    progress.log(lastMessage.text);
    lastMessage.clear();
  }

  /** The totals include requests that choose a model or shorten the history, which the session files lack. */
  function countTotals(stats: unknown): void {
    const { meter } = spending;
    spending.finishSession();
    const models = valueAt(stats, "models");
    for (const [model, total] of Object.entries(meter.isEmpty && isObject(models) ? models : {})) {
      meter.model = model;
      meter.count(model, geminiTotal(total));
    }
    meter.countTotal(geminiTotal(stats));
  }

  function toolResult(event: JsonObject): void {
    const id = textAt(event, "tool_id") ?? "";
    const name = toolNames.get(id) ?? "an unknown tool";
    progress.toolEnded(id, textAt(event, "error.message"));
    if (access === "read" && event.status === "success" && !READ_TOOLS.includes(name)) {
      progress.abort(refused(VENDOR, "notReadOnly", `it ran ${name}`));
    }
  }

  return {
    read(line, stream): void {
      const event = progress.event(line, stream);
      if (stream === "stderr") readStderr(line);
      else if (event?.type === "init") {
        spending.meter.model = textAt(event, "model") ?? spending.meter.model;
        spending.follow(geminiSession, home, textAt(event, "session_id"));
      } else if (event?.type === "message" && event.role === "assistant") {
        lastMessage.add(textAt(event, "content") ?? "");
        progress.replied();
      } else if (event?.type === "tool_use") {
        const [id = "", name = ""] = [textAt(event, "tool_id"), textAt(event, "tool_name")];
        endMessage();
        toolNames.set(id, name);
        progress.toolBegan(id, name, event.parameters);
      } else if (event?.type === "tool_result") toolResult(event);
      else if (event?.type === "error") {
        warning = textAt(event, "message") ?? "";
        progress.log(warning);
      } else if (event?.type === "result") {
        result = event;
        countTotals(event.stats);
      }
    },
    ending(exitCode, lastOutput): AgentEnding | undefined {
      const detail = textAt(result, "error.message") ?? lastOutput;
      if (exitCode === EXIT_NO_LOGIN) return loggedOut(VENDOR, detail);
      if (exitCode === EXIT_TOO_MANY_TURNS) return failed(VENDOR, detail);
      if (EXITS_OF_SET_UP.includes(exitCode)) return refused(VENDOR, "setUp", detail);
      if (!result) return undefined;
      if (result.status === "success" && exitCode === 0) return finished(lastMessage.text);
      const message = textAt(result, "error.message") ?? warning;
      const status = STATUSES.find((one) => one % 256 === exitCode);
      return classify(message, status) ?? progress.retryError ?? progress.unknownError(VENDOR, message);
    },
    close: () => progress.log(lastMessage.text),
  };
}

/** Gemini will not read a file that git ignores, so the user's attachments are offered again outside the worktree. */
function attachments({ cwd, scratch }: AgentRequest): { flags: string[]; note: string } {
  const [original, copy] = [path.join(cwd, INPUT_FOLDER), path.join(scratch, "input")];
  if (!fs.existsSync(original)) return { flags: [], note: "" };
  fs.cpSync(original, copy, { recursive: true });
  return { flags: ["--include-directories", copy], note: `\n\nRead the files of ${INPUT_FOLDER}/ from ${copy}/.` };
}

function accessFlags(request: AgentRequest): string[] | AgentEnding {
  if (request.access === "write") return ["--approval-mode", "yolo"];
  const policy = path.join(request.scratch, "read-only.toml");
  const ignored = whyPolicyIsIgnored(policy);
  if (ignored) return refused(VENDOR, "notReadOnly", ignored);
  fs.writeFileSync(policy, READ_POLICY);
  return [
    ...["--approval-mode", "default", "--admin-policy", policy],
    ...["--allowed-mcp-server-names", "none", "--extensions", "none"],
  ];
}

function launch(request: AgentRequest, progress: Progress): Launch | AgentEnding {
  const access = accessFlags(request);
  if ("kind" in access) return access;
  const attached = attachments(request);
  return {
    command: [
      "gemini",
      "-o",
      "stream-json",
      "--skip-trust",
      ...modelFlag(request),
      ...access,
      ...resumeArguments(request, "--resume"),
      ...attached.flags,
    ],
    // Its own sandbox is a container, which cannot start inside the fence.
    env: request.fence && { GEMINI_SANDBOX: "false" },
    input: promptWithSchema({ ...request, prompt: request.prompt + attached.note }),
    ...reader(request, progress),
  };
}

const homeOf = (env: Environment): string => path.join(env.GEMINI_CLI_HOME ?? inHome(env, ""), ".gemini");

function ownFiles(env: Environment): OwnFiles {
  const folder = {
    path: homeOf(env),
    settings: [
      "settings.json",
      ".env",
      "GEMINI.md",
      "trustedFolders.json",
      "google_accounts.json",
      "gemini-credentials.json",
    ].concat(["installation_id", "extensions", "commands", "policies", "skills", "agents"]),
    logins: ["oauth_creds.json"],
    sessions: ["tmp", "history", "projects.json"],
  };
  const { read } = cloudLogin(env, { google: env.GOOGLE_GENAI_USE_VERTEXAI ?? env.GOOGLE_CLOUD_PROJECT });
  return { folders: [folder], read, variables: /^(GEMINI_\w+|GOOGLE_(API_KEY|CLOUD_ACCESS_TOKEN))$/ };
}

export const gemini: Adapter = {
  install: "Install it with `npm install -g @google/gemini-cli`.",
  billedKeys: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
  childVariables: ["GEMINI_(CLI|SESSION_ID|PROJECT_DIR|CLI_(IN_SHELL|NO_RELAUNCH|TRUST_WORKSPACE|IDE_\\w+))"],
  // No flag keeps Gemini from loading these once the user has trusted a folder above the worktree.
  projectSettings: [".gemini", ".geminiignore", ".env"],
  ownFiles,
  readSession: geminiSession,
  program: () => "gemini",
  launch,
};
