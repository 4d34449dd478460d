// Written from Antigravity's documented flags and events, and never run against the real program.

import { type Adapter, type Launch, modelFlag, type OutputReader } from "./adapter.ts";
import type { AgentEnding, AgentRequest } from "./agent.ts";
import { finished, plainSchema } from "./answer.ts";
import { classifyError, type Vendor } from "./failures.ts";
import { isObject, textAt, valueAt } from "./json.ts";
import { type Tokens, tokensAt } from "./price.ts";
import type { Progress } from "./progress.ts";
import { inHome } from "./sessions.ts";

const VENDOR: Vendor = { title: "Antigravity", login: "Run `agy` once and log in." };

/** Antigravity's input count leaves the cache out, and its output count includes thinking. */
function antigravityTokens(usage: unknown): Tokens {
  return tokensAt(usage, { input: ["input_tokens"], cacheRead: ["cache_read_tokens"], output: ["output_tokens"] });
}

function reader(progress: Progress): OutputReader {
  const { meter } = progress.spending;
  let result: unknown;

  function step(update: unknown): void {
    const id = String(valueAt(update, "step_index"));
    const type = textAt(update, "step_type");
    if (type === "agent_response") progress.replied();
    if (type === "tool") {
      progress.toolBegan(id, textAt(update, "tool_name") ?? "", valueAt(update, "tool_info.parameters"));
      if (textAt(update, "state") !== "ACTIVE") progress.toolEnded(id, textAt(update, "tool_info.error.message"));
    }
    meter.count(id, antigravityTokens(valueAt(update, "usage")));
  }

  return {
    read(line, stream): void {
      const event = progress.event(line, stream);
      if (event?.event === "step_update") step(event.step_update);
      else if (event?.event === "result") {
        result = event.result;
        meter.countTotal(antigravityTokens(valueAt(result, "usage")));
        progress.log(textAt(result, "response") ?? "");
      }
    },
    ending(exitCode): AgentEnding | undefined {
      if (result === undefined) return undefined;
      const status = textAt(result, "status");
      const answer = valueAt(result, "structured_output");
      if (status === "SUCCESS" && exitCode === 0) {
        return finished(textAt(result, "response") ?? "", isObject(answer) ? answer : undefined);
      }
      const message = textAt(result, "error") || textAt(result, "error.message");
      if (message) return classifyError(VENDOR, message) ?? progress.unknownError(VENDOR, message);
      // A failure that names no error is taken for a crash.
      const isCrash = status === "ERROR" || status === "SUCCESS";
      const detail = `status ${status}`;
      return isCrash ? progress.crashed(VENDOR, detail) : progress.unknownError(VENDOR, detail);
    },
  };
}

function launch(request: AgentRequest, progress: Progress): Launch | AgentEnding {
  const isReader = request.access === "read";
  // Antigravity's default deadline is five minutes. This one is later than foldloop's, which then decides.
  const minutes = Math.ceil(request.timeoutMs / 60_000) + 1;
  return {
    command: [
      ...["agy", "--input-format", "stream-json", "--output-format", "stream-json", "--print-timeout", `${minutes}m`],
      ...["--json-schema", JSON.stringify(plainSchema(request.answerSchema)), "--add-dir", request.cwd],
      ...(isReader ? [] : ["--dangerously-skip-permissions"]),
      ...modelFlag(request),
    ],
    input: `${JSON.stringify({ event: "user", message: { content: request.prompt } })}\n`,
    ...reader(progress),
  };
}

export const antigravity: Adapter = {
  install: "Install Antigravity's CLI, `agy`, from antigravity.google.",
  childVariables: ["ANTIGRAVITY_(AGENT|\\w+_ID|LS_ADDRESS|CSRF_TOKEN)"],
  projectSettings: [".agents", ".agent", ".gemini"],
  ownFiles: (env) => ({
    folders: [{ path: inHome(env, ".gemini/antigravity-cli"), settings: ["settings.json"], sessions: ["."] }],
    variables: /^(GEMINI_API_KEY|ANTIGRAVITY_\w+)$/,
  }),
  program: () => "agy",
  launch,
};
