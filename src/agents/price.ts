// Token counts and their prices. The price library's updater is never called, so it uses no network.

import { prices } from "../system/libraries.ts";
import { numberAt } from "./json.ts";

/** Each token is counted in one field only. Reasoning is billed as output, and counts there. */
export interface Tokens {
  input: number;
  cacheRead: number;
  cacheWrite: number;
  output: number;
}

export const NO_TOKENS: Tokens = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
const KINDS = ["input", "cacheRead", "cacheWrite", "output"] as const;

/** An unknown model is priced like the dearest ones, in dollars a million tokens. The docs state these. */
const CAUTIOUS: Tokens = { input: 10, cacheRead: 1, cacheWrite: 12.5, output: 50 };

export const sumOf = (tokens: Tokens): number => KINDS.reduce((sum, kind) => sum + tokens[kind], 0);

export function eachKind(amount: (kind: keyof Tokens) => number): Tokens {
  return Object.fromEntries(KINDS.map((kind) => [kind, Math.max(0, amount(kind))])) as unknown as Tokens;
}

/** Reads a CLI's usage object. `fields` lists the paths that add up to each kind of token. */
export function tokensAt(usage: unknown, fields: Partial<Record<keyof Tokens, string[]>>): Tokens {
  return eachKind((kind) => (fields[kind] ?? []).reduce((sum, path) => sum + (numberAt(usage, path) ?? 0), 0));
}

/** For a CLI whose count of input tokens includes the cached ones. */
export function withoutCached(tokens: Tokens): Tokens {
  return { ...tokens, input: Math.max(0, tokens.input - tokens.cacheRead - tokens.cacheWrite) };
}

/** The provider and the model to look for, best first. */
function namesOf(model: string): [provider: string | undefined, model: string][] {
  const [provider, ...rest] = model.split("/");
  const plain = /claude-.*/.exec(model)?.[0] ?? rest.at(-1) ?? model;
  // Claude Code often defaults to a point release that is newer than the list.
  const family = /^claude-[a-z]+-\d+(?=-\d\b)/.exec(plain)?.[0];
  const names: ReturnType<typeof namesOf> = rest.length > 0 ? [[provider, rest.join("/")]] : [];
  for (const name of [plain, family]) if (name) names.push([undefined, name]);
  return names;
}

/** The price of one reply. Some models cost more for a long request, so replies are not added up first. */
export function priceOf(model: string | undefined, tokens: Tokens): number {
  const usage = {
    input_tokens: tokens.input + tokens.cacheRead + tokens.cacheWrite,
    cache_read_tokens: tokens.cacheRead,
    cache_write_tokens: tokens.cacheWrite,
    output_tokens: tokens.output,
  };
  for (const [providerId, name] of namesOf(model ?? "")) {
    try {
      const found = prices().calcPrice(usage, name, { providerId });
      if (found) return found.total_price;
    } catch {
      // Counts that the library refuses are priced like those of an unknown model.
    }
  }
  return sumOf(eachKind((kind) => tokens[kind] * CAUTIOUS[kind])) / 1e6;
}
