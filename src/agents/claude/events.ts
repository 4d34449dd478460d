// Reads the events that Claude Code prints, and says how its run ended.

import type { OutputReader } from "../adapter.ts";
import type { AgentEnding, AgentRequest } from "../agent.ts";
import { finished } from "../answer.ts";
import { classifyError, failed, outage, refused } from "../failures.ts";
import { isObject, type JsonObject, listAt, numberAt, textAt, valueAt } from "../json.ts";
import type { Progress } from "../progress.ts";
import { apiError, VENDOR, WORK_REASONS } from "./errors.ts";
import { claudeSession, countClaudeReply, countResult } from "./usage.ts";

export const READ_TOOLS = ["Read", "Grep", "Glob"];
const ANSWER_TOOL = "StructuredOutput";
/** Claude Code adds these by itself, and they touch nothing. */
const INERT_TOOLS = [ANSWER_TOOL, "DeferredToolPlaceholder"];

function whyNotReadOnly(init: JsonObject): string | undefined {
  const tools = listAt(init, "tools")?.map(String);
  const servers = listAt(init, "mcp_servers");
  if (!tools || !servers) return "it did not list its tools and MCP servers";
  const extra = tools.filter((tool) => !READ_TOOLS.includes(tool) && !INERT_TOOLS.includes(tool));
  if (extra.length > 0) return `it offered ${extra.join(", ")}`;
  if (servers.length > 0) return `it loaded the MCP server ${servers.map((one) => textAt(one, "name")).join(", ")}`;
  return undefined;
}

export function eventReader({ access }: AgentRequest, home: string, progress: Progress): OutputReader {
  let isAccessChecked = access === "write";
  let result: JsonObject | undefined;
  const { spending } = progress;
  let errorName: string | undefined;
  let resetsAt: number | undefined;

  function system(event: JsonObject): void {
    spending.follow(claudeSession, home, textAt(event, "session_id"));
    if (event.subtype === "init" && access === "read") {
      const unsafe = whyNotReadOnly(event);
      if (unsafe) progress.abort(refused(VENDOR, "notReadOnly", unsafe));
      isAccessChecked = !unsafe;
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
    if (!isAccessChecked) progress.abort(refused(VENDOR, "notReadOnly", "it did not list its tools"));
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

  return {
    read(line, stream): void {
      const event = progress.event(line, stream);
      if (event?.type === "system") system(event);
      else if (event?.type === "assistant") assistant(event);
      else if (event?.type === "user") user(event);
      else if (event?.type === "result") {
        result = event;
        countResult(spending, event);
      } else if (event?.type === "rate_limit_event") {
        const seconds = numberAt(event, "rate_limit_info.resetsAt");
        resetsAt = seconds && textAt(event, "rate_limit_info.status") === "rejected" ? seconds * 1000 : undefined;
      }
    },
    ending(exitCode): AgentEnding | undefined {
      if (!result) return undefined;
      const text = textAt(result, "result") ?? listAt(result, "errors")?.join(" ") ?? "";
      if (result.subtype === "error_max_budget_usd") return { kind: "over-budget" };
      const detail = text || String(result.terminal_reason ?? result.subtype);
      const isWork = result.subtype === "error_max_turns" || WORK_REASONS.includes(result.terminal_reason);
      // An API's failure comes with the subtype "success".
      if (result.is_error && (errorName || result.terminal_reason === "api_error")) {
        const known = apiError(errorName, numberAt(result, "api_error_status"), detail, resetsAt);
        return known ?? (isWork ? failed(VENDOR, detail) : progress.unknownError(VENDOR, detail));
      }
      if (!isAccessChecked) return refused(VENDOR, "notReadOnly", "it did not list its tools");
      // The work is kept, since the caller knows which roles can do without an answer.
      if (result.subtype === "error_max_structured_output_retries") return finished("");
      if (result.is_error && !isWork) {
        // Only `errors` is sure to hold none of the model's words.
        return (
          classifyError(VENDOR, listAt(result, "errors")?.join(" ") ?? "") ?? progress.unknownError(VENDOR, detail)
        );
      }
      if (result.is_error || exitCode !== 0) return failed(VENDOR, detail);
      return finished(text, isObject(result.structured_output) ? result.structured_output : undefined);
    },
  };
}
