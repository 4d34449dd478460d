// Where each CLI keeps its counts of tokens, and what they include.
import { localDay } from "../system/text.ts";
import { type JsonObject, numberAt, sumAt, textAt, valueAt } from "./json.ts";
import type { Meter } from "./meter.ts";
import { eachKind, type Tokens } from "./price.ts";
import { followFiles, type SessionReader } from "./sessions.ts";

/** The fields that add up to each kind. */
function tokensAt(usage: unknown, fields: Partial<Record<keyof Tokens, string[]>>): Tokens {
  return eachKind((kind) => sumAt(usage, fields[kind] ?? []));
}

function withoutCached(tokens: Tokens): Tokens {
  return { ...tokens, input: Math.max(0, tokens.input - tokens.cacheRead - tokens.cacheWrite) };
}

/** A reply spells these with underscores, and a model's total in camel case. */
export function claudeTokens(usage: unknown): Tokens {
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

/** Claude Code writes its total in dollars as it exits, also on SIGTERM. Until then, its events say all there is. */
export const claudeSession: SessionReader = (session, meter) => {
  const read = followFiles(
    session,
    () => [`projects/*/${session.id}.jsonl`],
    /"totalCostUSD"|"usage"/,
    (record) => {
      if (record.type === "assistant") countClaudeReply(meter, record);
      else meter.reportedUsd = numberAt(record, "totalCostUSD") ?? meter.reportedUsd;
    },
  );
  return (isLast) => isLast && read(true);
};

/** Its input includes the cache, and its output includes reasoning. */
export function codexTokens(usage: unknown): Tokens {
  return withoutCached(
    tokensAt(usage, {
      input: ["input_tokens"],
      cacheRead: ["cached_input_tokens"],
      cacheWrite: ["cache_write_input_tokens"],
      output: ["output_tokens"],
    }),
  );
}

const DAY_MS = 24 * 60 * 60_000;

/** Each subagent has a file of its own, whose records name the session. Older releases write only `token_count`. */
export const codexSession: SessionReader = (session, meter) => {
  const days = [-DAY_MS, 0, DAY_MS].map((shift) => localDay(session.beganAt + shift).replaceAll("-", "/"));
  let hasRecords = false;
  return followFiles(
    session,
    () => days.map((day) => `sessions/${day}/*.jsonl`),
    /"(token_usage_record|token_count|turn_context)"/,
    ({ type, payload }, file) => {
      const isRecord = type === "token_usage_record";
      if (isRecord ? textAt(payload, "session_id") !== session.id : hasRecords || !file.includes(session.id)) return;
      hasRecords ||= isRecord;
      meter.model = textAt(payload, "model") ?? meter.model;
      const [reply, total] = isRecord
        ? ["usage", "thread_token_usage"]
        : ["info.last_token_usage", "info.total_token_usage"];
      // A thread's running total names a reply, since a provider need not give each an id of its own.
      const id = `${textAt(payload, "thread_id") ?? session.id} ${numberAt(payload, `${total}.total_tokens`)}`;
      meter.count(id, codexTokens(valueAt(payload, reply)));
    },
  );
};

/** Its input includes the cache. Its closing totals give thoughts only as a part of the whole. */
export function geminiTotal(stats: unknown): Tokens {
  const tokens = tokensAt(stats, { input: ["input_tokens"], cacheRead: ["cached"], output: ["output_tokens"] });
  const output = Math.max(tokens.output, (numberAt(stats, "total_tokens") ?? 0) - tokens.input);
  return withoutCached({ ...tokens, output });
}

/** A reply is written again each time one of its tools moves on. Subagents have a folder named after the session. */
export const geminiSession: SessionReader = (session, meter) =>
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

export function opencodeTokens(tokens: unknown): Tokens {
  return tokensAt(tokens, {
    input: ["input"],
    cacheRead: ["cache.read"],
    cacheWrite: ["cache.write"],
    output: ["output", "reasoning"],
  });
}

/** Its input leaves the cache out, and its output includes thinking. */
export function antigravityTokens(usage: unknown): Tokens {
  return tokensAt(usage, { input: ["input_tokens"], cacheRead: ["cache_read_tokens"], output: ["output_tokens"] });
}
