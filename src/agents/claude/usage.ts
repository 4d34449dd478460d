// What a run of Claude Code has spent, from its events and its session's file.

import { isObject, type JsonObject, numberAt, textAt, valueAt } from "../json.ts";
import type { Meter } from "../meter.ts";
import { eachKind, sumOf, type Tokens, tokensAt } from "../price.ts";
import { beyond, followFiles, type SessionReader } from "../sessions.ts";
import type { Spending } from "../spending.ts";

/** A reply's usage has snake_case names, and a model's total has camelCase ones. */
function claudeTokens(usage: unknown): Tokens {
  return tokensAt(usage, {
    input: ["input_tokens", "inputTokens"],
    cacheRead: ["cache_read_input_tokens", "cacheReadInputTokens"],
    cacheWrite: ["cache_creation_input_tokens", "cacheCreationInputTokens"],
    output: ["output_tokens", "outputTokens"],
  });
}

/** One reply comes as several events or records that repeat its usage. */
export function countClaudeReply(meter: Meter, { message }: JsonObject): void {
  meter.model = textAt(message, "model") ?? meter.model;
  meter.count(textAt(message, "id") ?? "", claudeTokens(valueAt(message, "usage")));
}

/** Counts the totals of the closing `result` event. */
export function countResult(spending: Spending, event: JsonObject): void {
  const models = (isObject(event.modelUsage) ? Object.values(event.modelUsage) : []).map(claudeTokens);
  spending.finishSession();
  const [all, own] = [eachKind((kind) => models.reduce((sum, one) => sum + one[kind], 0)), claudeTokens(event.usage)];
  // `usage` covers this run. The other totals cover the whole session, unless Claude Code has lost its earlier ones.
  const isWhole = models.length === 0 || sumOf(all) >= sumOf(spending.earlier.tokens) + sumOf(own);
  const earlier = isWhole ? spending.earlier : undefined;
  spending.meter.countTotal(eachKind((kind) => all[kind] - (earlier?.tokens[kind] ?? 0)));
  spending.meter.countTotal(own);
  spending.meter.reportedUsd = beyond(numberAt(event, "total_cost_usd"), earlier?.usd);
}

/** Claude Code writes its total in dollars as it exits, also on SIGTERM. Until then, its events say all there is. */
export const claudeSession: SessionReader = (session, meter) => {
  const read = followFiles(
    session,
    () => [`projects/*/${session.id}.jsonl`],
    /"totalCostUSD"|"usage"/,
    (record) => {
      if (record.type === "assistant") countClaudeReply(meter, record);
      else meter.reportedUsd = beyond(numberAt(record, "totalCostUSD"), session.earlier?.usd) ?? meter.reportedUsd;
    },
  );
  return (isLast) => isLast && read(true);
};
