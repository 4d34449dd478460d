import { asExpectedError } from "../../system/errors.ts";

/** One line of a checklist. `failed` stops the loop from working; with `warning` it works, but less well. */
export interface Finding {
  level: "fine" | "skipped" | "warning" | "failed";
  topic: string;
  text: string;
  next?: string;
}

export const fine = (topic: string, text: string): Finding => ({ level: "fine", topic, text });
export const skipped = (topic: string, text: string): Finding => ({ level: "skipped", topic, text });
export const warning = (topic: string, text: string, next?: string): Finding => ({
  level: "warning",
  topic,
  text,
  next,
});
export const failed = (topic: string, text: string, next: string): Finding => ({ level: "failed", topic, text, next });

/** An expected error as a finding. Any other error is thrown again. */
export function failedWith(topic: string, error: unknown): Finding {
  const failure = asExpectedError(error);
  if (!failure) throw error;
  return failed(topic, failure.message, failure.next);
}

export const FORGE_DEADLINE_MS = 10_000;
