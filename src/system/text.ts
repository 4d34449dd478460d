import { createHash } from "node:crypto";

export function hash(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 20);
}

export function short(commit: string): string {
  return commit.slice(0, 7);
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** The start of a text, marked where it was cut. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** The end of a text, where tools put their errors. */
export function tail(text: string, max: number): string {
  const trimmed = text.trim();
  return trimmed.length <= max ? trimmed : `…${trimmed.slice(1 - max)}`;
}

/** Outside text as one line, with nothing in it that a terminal would obey. */
export function oneLine(text: string, max = 2000): string {
  return clip(text.replace(/[\p{Cc}\s]+/gu, " ").trim(), max);
}

/** A name that is safe in a path and in a git ref, in the script that the text was written in. */
export function slug(text: string): string {
  const words =
    text
      .normalize("NFC")
      .toLowerCase()
      .replace(/['’]/g, "")
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [...words.join("-")].slice(0, 50).join("").replace(/-$/, "") || "task";
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** One word of a shell line, in quotes only where it needs them. */
export function shellWord(text: string): string {
  return /^[\p{L}\p{N}_@%+:,./-]+$/u.test(text) ? text : quoted(text);
}

/** Outside text in a fence that nothing inside it can close. */
export function fenced(text: string, language = "text"): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(2)}`;
}

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return seconds % 60 ? `${minutes}m ${seconds % 60}s` : `${minutes}m`;
  return minutes % 60 ? `${Math.floor(minutes / 60)}h ${minutes % 60}m` : `${minutes / 60}h`;
}

/** `2026-03-01 14:05`, on this machine's clock. */
export function localTime(at: number): string {
  const shifted = new Date(at - new Date(at).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16).replace("T", " ");
}

/** `2026-03-01 14:05:09`. */
export function localSecond(at: number): string {
  return `${localTime(at)}:${String(new Date(at).getSeconds()).padStart(2, "0")}`;
}

export function localDay(at: number): string {
  return localTime(at).slice(0, 10);
}
