// What the double does about protection and merges. As on GitHub, protection does not bind an admin unless it says so.
import { Refusal, RIGHTS } from "./store.ts";

const REPO = "/repos/{owner}/{repo}";

/**
 * `store.protect` is { branch, approvals, codeOwner, dismissesStale, checks, strict, linear, queue, unresolved,
 * enforceAdmins }. With `isRuleset` it is a ruleset, which may also have `methods`. With `isHidden`, no token has
 * the right to read classic protection.
 */
export function protectionOf(store, branch) {
  return store.protect?.branch === branch ? store.protect : undefined;
}

/** Null where no review is required. */
export function reviewDecision(store, { id, pull }) {
  const { approvals = 0, codeOwner, dismissesStale } = protectionOf(store, pull.base) ?? {};
  if (approvals === 0 && !codeOwner) return null;
  const judged = store.reviews.filter(
    ({ on, author, state }) => on === id && RIGHTS[author] !== "read" && !/COMMENTED|PENDING/.test(state),
  );
  const latest = [...new Map(judged.map((review) => [review.author, review])).values()];
  if (latest.some(({ state }) => state === "CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  const given = latest.filter(({ state, sha }) => state === "APPROVED" && (!dismissesStale || sha === pull.sha));
  const isEnough = given.length >= approvals && (!codeOwner || given.some(({ author }) => author === codeOwner));
  return isEnough ? "APPROVED" : "REVIEW_REQUIRED";
}

/** The first rule that a pull request does not meet, as [its `mergeable_state`, GitHub's words]. */
export function unmetRule(store, issue) {
  const { pull } = issue;
  const { checks = [], strict, queue, unresolved } = protectionOf(store, pull.base) ?? {};
  if (!/APPROVED|null/.test(reviewDecision(store, issue)))
    return ["blocked", "At least 1 approving review is required by reviewers with write access."];
  const missing = checks.find((name) => !/^(success|skipped|neutral)$/.test(store.outcomeOf(pull.sha, name)));
  if (missing) return ["blocked", `Required status check "${missing}" is expected.`];
  if (unresolved) return ["blocked", "All comments must be resolved."];
  if (strict && !queue && store.git("merge-base", pull.baseSha, pull.sha) !== pull.baseSha)
    return ["behind", "Required status checks are expected."];
}

/** `store.isUnstable` stands for a failing check that the token cannot see. */
export function mergeableState(store, issue, mergeable) {
  if (mergeable === null) return "unknown";
  if (!mergeable) return "dirty";
  const isUnstable = store.isUnstable || store.hasUnpassedRun(issue.pull.sha);
  return issue.pull.draft ? "draft" : (unmetRule(store, issue)?.[0] ?? (isUnstable ? "unstable" : "clean"));
}

function asRules({ approvals = 0, checks = [], strict = false, methods, linear, queue, codeOwner, dismissesStale }) {
  const review = {
    required_approving_review_count: approvals,
    require_code_owner_review: codeOwner !== undefined,
    dismiss_stale_reviews_on_push: dismissesStale ?? false,
    allowed_merge_methods: methods,
  };
  const required = {
    required_status_checks: checks.map((context) => ({ context })),
    strict_required_status_checks_policy: strict,
  };
  return [
    { type: "pull_request", parameters: review },
    checks.length > 0 && { type: "required_status_checks", parameters: required },
    linear && { type: "required_linear_history" },
    queue && { type: "merge_queue" },
  ].filter(Boolean);
}

export function mergeRoutes(store) {
  const classicOf = (branch) => {
    const protect = protectionOf(store, branch);
    return protect?.isRuleset ? undefined : protect;
  };
  const asChecks = ({ checks = [] } = {}) => ({
    contexts: checks,
    checks: checks.map((context) => ({ context, app_id: null })),
  });

  return {
    [`GET ${REPO}/branches/{branch}`]: ({ branch }) => {
      if (!store.tip(branch)) throw new Refusal(404, "Branch not found");
      const classic = classicOf(branch);
      const enforcement_level = classic?.checks ? "non_admins" : "off";
      return {
        name: branch,
        protected: protectionOf(store, branch) !== undefined,
        protection: {
          enabled: classic !== undefined,
          required_status_checks: { enforcement_level, ...asChecks(classic) },
        },
      };
    },
    [`GET ${REPO}/branches/{branch}/protection`]: ({ who, branch }) => {
      const classic = classicOf(branch);
      if (RIGHTS[who] !== "admin") throw new Refusal(404, "Not Found");
      if (classic?.isHidden) throw new Refusal(403, "Resource not accessible by personal access token");
      if (!classic) throw new Refusal(404, "Branch not protected");
      return {
        required_status_checks: { strict: classic.strict ?? false, ...asChecks(classic) },
        required_pull_request_reviews: { required_approving_review_count: classic.approvals ?? 0 },
        required_linear_history: { enabled: classic.linear ?? false },
        enforce_admins: { enabled: classic.enforceAdmins ?? false },
      };
    },
    [`GET ${REPO}/rules/branches/{branch}`]: ({ branch }) => {
      const protect = protectionOf(store, branch);
      return protect?.isRuleset ? asRules(protect) : [];
    },
    [`PUT ${REPO}/pulls/{pull_number}/merge`]: ({ who, pull_number, body }) => {
      const issue = store.pull(pull_number);
      const { merge_method: method = "merge" } = body;
      const protect = protectionOf(store, issue.pull.base);
      if (RIGHTS[who] === "read") throw new Refusal(403, "Must have push access to repository");
      if (issue.state !== "open") throw new Refusal(405, "Pull Request is not mergeable");
      if (issue.pull.draft) throw new Refusal(405, "Pull Request is still a draft");
      if (body.sha && body.sha !== issue.pull.sha)
        throw new Refusal(409, "Head branch was modified. Review and try the merge again.");
      const isBound = protect && (RIGHTS[who] !== "admin" || protect.enforceAdmins);
      const isRuledOut = (protect?.linear && method === "merge") || protect?.methods?.includes(method) === false;
      if (!store.methods.includes(method) || (isBound && isRuledOut))
        throw new Refusal(405, `The ${method} method is not allowed on this repository.`);
      const unmet = protect?.queue ? "Changes must be made through the merge queue" : unmetRule(store, issue)?.[1];
      if (isBound && unmet) throw new Refusal(405, unmet);
      return { sha: store.merge(issue, method, body), merged: true, message: "Pull Request successfully merged" };
    },
    [`PUT ${REPO}/pulls/{pull_number}/update-branch`]: ({ pull_number, body }) => {
      const { pull } = store.pull(pull_number);
      if (body.expected_head_sha !== pull.sha)
        throw new Refusal(422, "expected head sha didn't match current head ref.");
      const message = `Merge branch '${pull.base}' into ${pull.branch}`;
      const commit = store.git(
        "commit-tree",
        "-p",
        pull.sha,
        "-p",
        pull.baseSha,
        "-m",
        message,
        store.mergedTree(pull),
      );
      store.git("update-ref", `refs/heads/${pull.branch}`, commit);
      store.followBranches();
      return [202, { message: "Updating pull request branch." }];
    },
  };
}
