// Commit statuses, which GitHub and Gitea send alike.
import { z } from "zod";
import type { Check } from "./checks.ts";
import { maybeWords, uniqueBy, words } from "./replies.ts";

export const statusReply = z.object({
  id: z.number(),
  context: words,
  state: maybeWords,
  status: maybeWords,
  target_url: maybeWords,
  description: words,
});

const STATUSES: Record<string, Check["state"]> = {
  pending: "pending",
  success: "passed",
  failure: "failed",
  error: "failed",
  skipped: "skipped",
};

/** Gitea Actions reports a cancelled job as a failure, and older releases report a skipped one as a success. */
const GITEA_WORDS = new Map<string, Check["state"]>([
  ["Has been cancelled", "void"],
  ["Has been skipped", "skipped"],
]);

export function statusChecks(statuses: z.infer<typeof statusReply>[]): Check[] {
  const latest = uniqueBy(
    statuses.toSorted((one, other) => one.id - other.id),
    ({ context }) => context,
  );
  return latest.map(({ context, state, status, target_url, description }) => ({
    name: context,
    state: GITEA_WORDS.get(description) ?? STATUSES[state ?? status ?? ""] ?? "void",
    url: target_url,
    details: description,
  }));
}
