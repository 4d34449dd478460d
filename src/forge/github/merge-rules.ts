// What GitHub asks before a merge into a branch. Classic protection and every ruleset apply together.
import { z } from "zod";
import { type Api, unless } from "../api.ts";
import type { MergeMethod, MergeRules } from "../merging.ts";
import { count, flag, text } from "../replies.ts";

const contexts = z.array(z.object({ context: text })).catch([]);
/** A token that may not write is not shown these. */
const allowed = z.boolean().catch(true);

const repositoryReply = z.object({
  allow_squash_merge: allowed,
  allow_merge_commit: allowed,
  allow_rebase_merge: allowed,
});

const protectionReply = z.object({
  enabled: z.boolean().optional().catch(undefined),
  required_status_checks: z
    .object({ enforcement_level: text, strict: flag, contexts: z.array(text).catch([]), checks: contexts })
    .optional()
    .catch(undefined),
  required_pull_request_reviews: z.object({ required_approving_review_count: count }).optional().catch(undefined),
  required_linear_history: z.object({ enabled: flag }).optional().catch(undefined),
  required_signatures: z.object({ enabled: flag }).optional().catch(undefined),
});

const branchReply = z.object({ protected: flag, protection: protectionReply.optional().catch(undefined) });

const ruleReply = z.object({
  type: text,
  parameters: z
    .object({
      allowed_merge_methods: z.array(text).optional().catch(undefined),
      required_approving_review_count: count,
      required_status_checks: contexts,
      strict_required_status_checks_policy: flag,
    })
    .optional()
    .catch(undefined),
});

export async function githubRules(api: Api, branch: string): Promise<MergeRules> {
  const repository = await api.ask(repositoryReply, "GET");
  // A plan without rulesets answers 403, and an older server 404.
  const rules = (await unless([403, 404], api.list(ruleReply, "GET rules/branches/{branch}", { branch }))) ?? [];
  const summary = await unless([403, 404], api.ask(branchReply, "GET branches/{branch}", { branch }));
  // Reading all of the protection takes admin rights, but the branch shows anyone its required checks.
  const protection = summary?.protected
    ? await unless([403, 404], api.ask(protectionReply, "GET branches/{branch}/protection", { branch }))
    : undefined;
  const classic = (protection ?? summary?.protection)?.required_status_checks;
  const isHidden = summary?.protected && summary.protection?.enabled !== false && !protection;

  const has = (wanted: string): boolean => rules.some(({ type }) => type === wanted);
  const parameters = rules.flatMap((rule) => rule.parameters ?? []);
  const names = [
    ...(classic && classic.enforcement_level !== "off"
      ? [...classic.contexts, ...classic.checks.map(({ context }) => context)]
      : []),
    ...parameters.flatMap((one) => one.required_status_checks.map(({ context }) => context)),
  ];
  const isLinear = has("required_linear_history") || protection?.required_linear_history?.enabled;
  const isOn: Partial<Record<MergeMethod, boolean>> = {
    squash: repository.allow_squash_merge,
    merge: repository.allow_merge_commit && !isLinear,
    // GitHub cannot sign the commits that it rebases.
    rebase: repository.allow_rebase_merge && !(has("required_signatures") || protection?.required_signatures?.enabled),
  };
  // Protection that cannot be read may ask for a linear history.
  const preferred: MergeMethod[] = isHidden ? ["squash", "rebase", "merge"] : ["squash", "merge", "rebase"];
  return {
    isProtected: summary?.protected === true || rules.length > 0,
    methods: preferred.filter(
      (method) => isOn[method] && parameters.every((one) => one.allowed_merge_methods?.includes(method) ?? true),
    ),
    approvals: Math.max(
      protection?.required_pull_request_reviews?.required_approving_review_count ?? 0,
      ...parameters.map((one) => one.required_approving_review_count),
    ),
    requiredChecks: [...new Set(names)].map((name) => ({ name })),
    mustBeUpToDate:
      names.length > 0 &&
      (classic?.strict === true || parameters.some((one) => one.strict_required_status_checks_policy)),
    hasQueue: has("merge_queue"),
  };
}
