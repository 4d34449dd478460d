// What Gitea requires before a merge into a branch. It applies to admins too, unless the merge is forced.
import { z } from "zod";
import { type Api, unless } from "../api.ts";
import type { MergeMethod, MergeRules } from "../merging.ts";
import { count, flag, text } from "../replies.ts";

const SETTINGS: [MergeMethod, string][] = [
  ["squash", "allow_squash_merge"],
  ["merge", "allow_merge_commits"],
  ["rebase", "allow_rebase"],
  ["rebase-merge", "allow_rebase_explicit"],
  ["fast-forward-only", "allow_fast_forward_only_merge"],
];

const branchReply = z.object({
  protected: flag,
  required_approvals: count,
  enable_status_check: flag,
  status_check_contexts: z.array(text).catch([]),
});

/** Gitea's `*` and `?` match slashes too. A pattern with more syntax than that is left for Gitea to judge. */
function requiredCheck(name: string): MergeRules["requiredChecks"] {
  if (/[[{\\]/.test(name)) return [];
  const source = name.replace(/\*+|\W/gu, (sign) =>
    sign.startsWith("*") ? ".*" : sign === "?" ? "." : `\\u{${sign.codePointAt(0)?.toString(16)}}`,
  );
  return [{ name, pattern: new RegExp(`^${source}$`, "su") }];
}

export async function giteaRules(api: Api, branch: string): Promise<MergeRules> {
  const repository = await api.ask(z.record(z.string(), z.unknown()), "GET");
  const rule = await unless([403, 404], api.ask(branchReply, "GET branches/{branch}", { branch }));
  const methods = SETTINGS.flatMap(([method, setting]) => (repository[setting] === true ? method : []));
  return {
    isProtected: rule?.protected ?? false,
    methods,
    approvals: rule?.required_approvals ?? 0,
    requiredChecks: rule?.enable_status_check ? rule.status_check_contexts.flatMap(requiredCheck) : [],
    mustBeUpToDate: methods[0] === "fast-forward-only",
    hasQueue: false,
  };
}
