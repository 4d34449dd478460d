// Helpers that select failures, and name them in sentences.
import { listed } from "../diff/change.ts";
import type { Failure } from "./reading.ts";

export const byId = ({ id }: Failure): string => id;

export function among(failures: readonly Failure[], others: readonly Failure[]): Failure[] {
  const ids = new Set(others.map(byId));
  return failures.filter(({ id }) => ids.has(id));
}

export function labelsOf(failures: readonly Failure[], most?: number): string {
  return listed(
    failures.map(({ label }) => label),
    most,
  );
}

/** The failures' labels, followed by the singular or the plural verb. */
export function labelsWithVerb(failures: readonly Failure[], ofOne: string, ofMany: string): string {
  return `${labelsOf(failures)} ${new Set(failures.map(({ label }) => label)).size > 1 ? ofMany : ofOne}`;
}
