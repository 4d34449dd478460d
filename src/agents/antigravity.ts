// Written from Antigravity's documented flags and events, and never run against the real program.
import { type Adapter, CLI_IDLE_MS, type Launch, modelFlag, type Reader } from "./adapter.ts";
import type { AgentRequest, Ending } from "./agent.ts";
import { finished, plainSchema } from "./answer.ts";
import { byError, type Vendor } from "./failures.ts";
import { isObject, textAt, valueAt } from "./json.ts";
import type { Progress } from "./progress.ts";
import { noSandbox } from "./sandbox.ts";
import { setAside } from "./set-aside.ts";
import { antigravityTokens } from "./usage.ts";

const VENDOR: Vendor = { title: "Antigravity", login: "Run `agy` once and log in." };
const PROJECT_SETTINGS = [".agents", ".agent", ".gemini"];

function reader(progress: Progress): Reader {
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
    ending(exitCode): Ending | undefined {
      if (result === undefined) return undefined;
      const status = textAt(result, "status");
      const answer = valueAt(result, "structured_output");
      if (status === "SUCCESS" && exitCode === 0) {
        return finished(textAt(result, "response") ?? "", isObject(answer) ? answer : undefined);
      }
      const message = textAt(result, "error") || textAt(result, "error.message");
      if (message) return byError(VENDOR, message) ?? progress.unknownError(VENDOR, message);
      // A failure that names no error is taken for a crash.
      const isCrash = status === "ERROR" || status === "SUCCESS";
      return progress[isCrash ? "unexplained" : "unknownError"](VENDOR, `status ${status}`);
    },
  };
}

function launch(request: AgentRequest, progress: Progress): Launch | Ending {
  if (request.agent.sandbox) return noSandbox(request, "none is tested for Antigravity", "Use claude or codex.");
  const isReader = request.access === "read";
  const aside = setAside(request.cwd, isReader ? PROJECT_SETTINGS : []);
  // Its own deadline is five minutes. This one is later than the loop's, so that the loop's decides.
  const minutes = Math.ceil(request.timeoutMs / 60_000) + 1;
  return {
    command: [
      ...["agy", "--input-format", "stream-json", "--output-format", "stream-json", "--print-timeout", `${minutes}m`],
      ...["--json-schema", JSON.stringify(plainSchema(request.answerSchema)), "--add-dir", request.cwd],
      ...(isReader ? [] : ["--dangerously-skip-permissions"]),
      ...modelFlag(request),
    ],
    input: `${JSON.stringify({ event: "user", message: { content: request.prompt + aside.note } })}\n`,
    ...reader(progress),
    close: aside.restore,
  };
}

export const antigravity: Adapter = {
  install: "Install Antigravity's CLI, `agy`, from antigravity.google.",
  billedKeys: [],
  idleMs: CLI_IDLE_MS,
  program: () => "agy",
  launch,
};
