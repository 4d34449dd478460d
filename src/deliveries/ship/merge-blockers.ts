// What keeps a person without admin rights from merging a pull request.

import { listed } from "../../diff/change.ts";
import type { CiCheck } from "../../forge/checks.ts";
import type { MergeRules, MergeState, ReviewVerdict } from "../../forge/merging.ts";
import { plural } from "../../system/text.ts";

/** A request for changes that stands, and the pull request that it was made on. */
export interface Objection {
  author: string;
  number: number;
}

export interface MergeFacts {
  number: number;
  base: string;
  rules: MergeRules;
  state: MergeState;
  /** The reviews of this pull request. */
  verdicts: readonly ReviewVerdict[];
  objections: readonly Objection[];
  checks: readonly CiCheck[];
}

export interface MergeBlocker {
  why: string;
  /** Only a person can lift it. Any other may end by itself. */
  isForPerson: boolean;
}

/** `pulls` have carried one task's work, oldest first. Each reviewer's latest verdict counts. */
export function objectionsIn(pulls: readonly { number: number; verdicts: readonly ReviewVerdict[] }[]): Objection[] {
  const latest = new Map(
    pulls.flatMap(({ number, verdicts }) =>
      verdicts.map(({ author, verdict }) => [author, { number, verdict }] as const),
    ),
  );
  return [...latest].flatMap(([author, { number, verdict }]) =>
    verdict === "changes-requested" ? { author, number } : [],
  );
}

/** As on the hosts, a required check that was skipped is met. */
function unmetChecks({ rules, checks }: MergeFacts): string[] {
  return rules.requiredChecks.flatMap(({ name, pattern }) => {
    const meant = checks.filter((check) => check.name === name || pattern?.test(check.name));
    if (meant.length === 0) return `${name}, which has not reported`;
    return meant.every(({ state }) => state === "passed" || state === "skipped") ? [] : `${name}, which has not passed`;
  });
}

function describeObjections({ number, objections }: MergeFacts): string {
  const who = listed(objections.map((one) => `${one.author} on pull request #${one.number}`));
  const wayOut = objections.every((one) => one.number === number)
    ? "they approve it, or their review is dismissed"
    : `they approve pull request #${number}, which has that work now`;
  return `Changes were requested by ${who}. It is merged once ${wayOut}.`;
}

/** What is known to be missing. The host's `status` may still hold it for another reason. */
export function mergeBlocker(facts: MergeFacts): MergeBlocker | undefined {
  const { base, rules, state, verdicts, objections } = facts;
  const forPerson = (why: string): MergeBlocker => ({ why, isForPerson: true });
  if (objections.length > 0) return forPerson(describeObjections(facts));
  if (state.status === "draft")
    return forPerson("The pull request is a draft. It is merged once it is marked as ready.");
  const approvals = verdicts.filter(({ verdict }) => verdict === "approved").length;
  if (!(state.isApproved ?? approvals >= rules.approvals)) {
    const wanted = approvals < rules.approvals ? plural(rules.approvals, "approving review") : "a reviewer's approval";
    return forPerson(`${base} is protected, and a merge needs ${wanted}. It is merged once it has that.`);
  }
  const unmet = unmetChecks(facts);
  if (unmet.length > 0) return { why: `${base} requires the check ${listed(unmet)}.`, isForPerson: false };
  return undefined;
}
