import { z } from "zod";
import { clip } from "../system/text.ts";
import { type Api, isRejection, unless } from "./api.ts";
import type { Check, Checks } from "./checks.ts";
import { ForgeRefusal } from "./forge.ts";
import { maybeNumber, maybeWords, uniqueBy, words } from "./replies.ts";
import { statusChecks, statusReply } from "./status-checks.ts";

const LONGEST_DETAILS = 4000;

const runReply = z.object({
  id: z.number(),
  name: words,
  status: words,
  conclusion: words,
  html_url: maybeWords,
  check_suite: z.object({ id: z.number() }).optional().catch(undefined),
  output: z
    .object({ title: words, summary: words, text: words, annotations_count: maybeNumber })
    .optional()
    .catch(undefined),
});
type Run = z.infer<typeof runReply>;

const annotationReply = z.object({ path: words, start_line: maybeNumber, annotation_level: words, message: words });

const CONCLUSIONS: Record<string, Check["state"]> = {
  success: "passed",
  failure: "failed",
  timed_out: "failed",
  neutral: "skipped",
  skipped: "skipped",
};

function stateOf({ status, conclusion }: Run): Check["state"] {
  return status === "completed" ? (CONCLUSIONS[conclusion] ?? "void") : "pending";
}

/**
 * A rerun replaces a run of its own suite. Two workflows may each have a job of one name, and then the worse one
 * counts, so that a pass in one never hides a failure in the other. A cancelled run gives way to any later one.
 */
function deciding(runs: Run[]): Run[] {
  const ordered = runs.toSorted((one, other) => one.id - other.id);
  const current = uniqueBy(ordered, ({ name, check_suite }) => `${check_suite?.id} ${name}`).filter(
    (run) => stateOf(run) !== "void" || !runs.some(({ id, name }) => name === run.name && id > run.id),
  );
  const rank = (run: Run): number => ["skipped", "passed", "void", "pending", "failed"].indexOf(stateOf(run));
  return uniqueBy(
    current.sort((one, other) => rank(one) - rank(other)),
    ({ name }) => name,
  );
}

async function detailsOf(api: Api, { id, output }: Run): Promise<string> {
  const route = `GET check-runs/${id}/annotations`;
  const notes = output?.annotations_count
    ? await unless([403, 404], api.ask(z.array(annotationReply), route, { per_page: 50 }))
    : [];
  const lines = (notes ?? [])
    .filter(({ annotation_level }) => annotation_level !== "notice")
    .map(({ path, start_line, message }) => `${path}${start_line ? `:${start_line}` : ""}: ${message}`);
  const parts = [output?.title, clip(output?.summary ?? "", LONGEST_DETAILS / 2), ...lines, output?.text];
  return clip(parts.filter(Boolean).join("\n"), LONGEST_DETAILS);
}

async function checkRuns(api: Api, commit: string): Promise<Check[]> {
  const runs = await api.linked(runReply, "GET commits/{commit}/check-runs", { commit }).catch((error) => {
    if (!isRejection(error, 403)) throw error;
    throw new ForgeRefusal(
      `The token may not read check runs, so it is not known how CI went (${error.words}).`,
      "Use the token of `gh auth login`, a classic token, or an app's with the Checks right.",
    );
  });
  const checks: Check[] = [];
  for (const run of deciding(runs)) {
    const state = stateOf(run);
    checks.push({
      name: run.name,
      state,
      url: run.html_url,
      details: state === "failed" ? await detailsOf(api, run) : "",
    });
  }
  return checks;
}

export function githubChecks(api: Api): Checks {
  return {
    // Not the combined status, which is `pending` where there are no statuses.
    async checks(commit) {
      const statuses = await api.linked(statusReply, "GET commits/{commit}/statuses", { commit });
      return [...(await checkRuns(api, commit)), ...statusChecks(statuses)];
    },
  };
}
