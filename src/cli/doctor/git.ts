// Whether work will be built on the branch, and under the name, that the person expects.

import { type Finding, fine, warning } from "../../engine/status/finding.ts";
import { SETTINGS_FILE } from "../../settings/vocabulary.ts";
import { askGit } from "../../system/git.ts";
import type { Branch, Branches } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { plural, short } from "../../system/text.ts";

const LONG_LIVED =
  /^(?:main|master|trunk|default|dev|devel|develop|development|next|canary|beta|stable|staging|integration|prod|production|(?:release|support|maint|stable)s?(?:[/-].*)?|v?\d+(?:\.(?:\d+|x))*)$/i;
/** A branch of any name that is this far ahead is probably long-lived too. */
const MANY_COMMITS = 20;

/** `named` is the value of `base` in the settings. */
export async function checkBase(
  { root }: Repository,
  branches: Branches,
  base: Branch,
  named: string | undefined,
): Promise<Finding[]> {
  const why = named
    ? "as the settings say"
    : branches.remoteDefault === base.name
      ? "origin's default"
      : "the default branch";
  const chosen = `${base.name} at ${short(base.commit)}, ${why}`;
  const current = [...branches.values()].find(({ checkout }) => checkout === root);
  if (!current || current.name === base.name) return [fine("base", chosen)];
  const ahead = Number((await askGit(root, ["rev-list", "--count", `${base.commit}..${current.commit}`])) ?? 0);
  const unseen = ahead > 0 ? `, so they will not see its ${plural(ahead, "newer commit")}` : "";
  const elsewhere = `You are on ${current.name}. Tasks are built on ${base.name} and merged into it${unseen}.`;
  if (named || (!LONG_LIVED.test(current.name) && ahead < MANY_COMMITS))
    return [fine("base", `${chosen}\n${elsewhere}`)];
  const next = `If your work goes into ${current.name}, add \`base: ${current.name}\` to ${SETTINGS_FILE}.`;
  return [fine("base", chosen), warning("base", elsewhere, next)];
}

export async function checkIdentity(root: string): Promise<Finding[]> {
  // Left to itself, git may make up an address from the machine's name.
  const strict = process.env.EMAIL ? [] : ["-c", "user.useConfigOnly=true"];
  if (await askGit(root, [...strict, "var", "GIT_AUTHOR_IDENT"])) return [];
  const next = 'git config --global user.name "Your Name" && git config --global user.email you@example.com';
  return [
    warning("git", "git has no identity (user.name and user.email), so commits will not be under your name.", next),
  ];
}
