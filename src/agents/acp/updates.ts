// Reads what an agent reports as it works. Agents bend the protocol's schema, so no field is relied on.

import type { RequestPermissionOutcome, RequestPermissionRequest } from "@agentclientprotocol/sdk";
import type { AgentRequest } from "../agent.ts";
import { TextTail } from "../answer.ts";
import { refused, type Vendor } from "../failures.ts";
import { isObject, type JsonObject, listAt, numberAt, textAt, valueAt } from "../json.ts";
import { sumOf, type Tokens, tokensAt, withoutCached } from "../price.ts";
import type { Progress } from "../progress.ts";
import { beyond } from "../sessions.ts";
import { choose, isAllowed, isWriting } from "./permissions.ts";

interface ToolCall {
  kind?: string;
  title?: string;
  paths?: string[];
  isShown?: boolean;
  isRefused?: boolean;
}

/** Agents differ on whether input includes the cache and output the thoughts, so the total decides. */
export function usageTokens(usage: unknown): Tokens {
  const stated = tokensAt(usage, {
    input: ["inputTokens"],
    cacheRead: ["cachedReadTokens"],
    cacheWrite: ["cachedWriteTokens"],
    output: ["outputTokens"],
  });
  const total = numberAt(usage, "totalTokens") ?? sumOf(stated);
  const tokens = total < sumOf(stated) ? withoutCached(stated) : stated;
  const thoughts = Math.min(numberAt(usage, "thoughtTokens") ?? 0, Math.max(0, total - sumOf(tokens)));
  return { ...tokens, output: tokens.output + thoughts };
}

export class Updates {
  /** What the agent has said since its last tool call. */
  readonly lastMessage = new TextTail();
  /** The last tool call was refused, and nothing has been said since. */
  isAfterRefusal = false;
  private readonly calls = new Map<string, ToolCall>();
  private messageId: string | undefined;
  private replies = 0;

  constructor(
    private readonly request: AgentRequest,
    private readonly progress: Progress,
    private readonly agent: { vendor: Vendor; notices?: RegExp },
  ) {}

  read(update: unknown): void {
    const type = textAt(update, "sessionUpdate");
    if (type === "agent_message_chunk") this.said(update);
    else if (type === "agent_thought_chunk") this.progress.replied();
    else if (type === "tool_call" || type === "tool_call_update") this.tool(update);
    else if (type === "usage_update") this.cost(valueAt(update, "cost"));
  }

  /** Answers a request for permission, which may leave out what an earlier update has said of the call. */
  permit({ toolCall, options }: RequestPermissionRequest): RequestPermissionOutcome {
    const call = this.remember(toolCall);
    const outcome = choose(options, isAllowed(this.request, call));
    const chosen = options.find(({ optionId }) => outcome.outcome === "selected" && optionId === outcome.optionId);
    call.isRefused = this.isAfterRefusal = chosen?.kind !== "allow_once";
    this.progress.replied(call.isRefused ? `! Refused: ${call.title ?? call.kind}` : "");
    return outcome;
  }

  /** Logs the message whole, since a secret that is cut in two can no longer be masked. */
  endMessage(): void {
    this.progress.log(this.lastMessage.text);
    this.lastMessage.clear();
  }

  private said(update: unknown): void {
    const text = textAt(update, "content.text") ?? "";
    const [id, usage] = [textAt(update, "messageId"), valueAt(update, "_meta.usage")];
    // Qwen Code states each reply's tokens here.
    if (usage) this.progress.spending.meter.count(String(++this.replies), usageTokens(usage));
    if (text === "") return;
    if (id && id !== this.messageId) this.endMessage();
    this.messageId = id ?? this.messageId;
    const isNotice = this.agent.notices?.test(text);
    this.lastMessage.add(isNotice ? `${text}\n` : text);
    if (isNotice) return;
    this.isAfterRefusal = false;
    this.progress.replied();
  }

  private remember(update: unknown): ToolCall {
    const id = textAt(update, "toolCallId") ?? "";
    const call = this.calls.get(id) ?? {};
    call.kind = textAt(update, "kind") ?? call.kind;
    call.title = textAt(update, "title") ?? call.title;
    // An edit may name its file only in its diff. A path that was once named still counts.
    const places = [...(listAt(update, "locations") ?? []), ...(listAt(update, "content") ?? [])];
    call.paths = [...new Set([...(call.paths ?? []), ...places.flatMap((place) => textAt(place, "path") ?? [])])];
    this.calls.set(id, call);
    return call;
  }

  private tool(update: unknown): void {
    const { progress } = this;
    const [id = "", status = "pending"] = [textAt(update, "toolCallId"), textAt(update, "status")];
    if (!this.calls.has(id)) {
      this.endMessage();
      this.isAfterRefusal = false;
      progress.replied();
    }
    const call = this.remember(update);
    const given = valueAt(update, "rawInput");
    const input: JsonObject = isObject(given) ? given : {};
    // Some agents announce a call before the model has written its input.
    if (!call.isShown && (status !== "pending" || Object.keys(input).length > 0)) {
      call.isShown = true;
      progress.toolBegan(id, call.kind ?? "tool", { path: call.paths?.[0], query: call.title, ...input });
    }
    if (status !== "completed" && status !== "failed") return;
    progress.toolEnded(id, status === "failed" ? textAt(listAt(update, "content")?.[0], "content.text") : undefined);
    if (this.request.access === "read" && status === "completed" && isWriting(call.kind) && !call.isRefused)
      progress.abort(refused(this.agent.vendor, "notReadOnly", `it ran "${call.title ?? call.kind}" without asking`));
  }

  /** The cost is that of the whole session. Other currencies and credits have no known price, so tokens are priced. */
  private cost(cost: unknown): void {
    const { spending } = this.progress;
    const usd = textAt(cost, "currency") === "USD" ? numberAt(cost, "amount") : undefined;
    if (usd === undefined) return;
    spending.meter.reportedUsd = beyond(usd, spending.earlier.usd);
    this.progress.checkBudget();
  }
}
