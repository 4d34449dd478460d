import { askGit, git, gitFailure, nulSeparated, OBJECT_ID, tryGit } from "./git.ts";
import type { Environment } from "./process.ts";
import type { Repository } from "./repository.ts";

export interface NewCommit {
  tree: string;
  parents: readonly string[];
  message: string;
  sign?: boolean;
  /** git's variables for an author other than the person. */
  author?: Environment;
}

const FALLBACK_IDENTITY = {
  GIT_AUTHOR_NAME: "foldloop",
  GIT_AUTHOR_EMAIL: "foldloop@localhost",
  GIT_COMMITTER_NAME: "foldloop",
  GIT_COMMITTER_EMAIL: "foldloop@localhost",
};

/** Commits as the person, or as foldloop where git has no name for them. It moves no ref. */
export async function makeCommit({ root }: Repository, commit: NewCommit): Promise<string> {
  const { tree, parents, message, sign, author } = commit;
  const args = ["commit-tree", sign ? "-S" : "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree];
  const options = { input: `${message.replaceAll("\0", "").trim()}\n`, interactive: sign, env: author };
  const { exitCode, stdout, stderr } = await tryGit(root, args, options);
  if (exitCode !== 0 && !/identity unknown|empty ident/.test(stderr)) throw gitFailure(args, stderr);
  const made =
    exitCode === 0
      ? stdout.toString("utf8").trim()
      : await git(root, args, { ...options, env: { ...FALLBACK_IDENTITY, ...author } });
  noteTree(made, tree);
  return made;
}

/** Makes a commit with the author of `original`, and with its message unless another is given. */
export async function copyCommit(
  repository: Repository,
  original: string,
  changed: Omit<NewCommit, "message"> & { message?: string },
): Promise<string> {
  const format = ["--no-show-signature", "--date=raw", "--format=%an%n%ae%n%ad%n%B"];
  const [name, email, date, ...lines] = (await git(repository.root, ["log", "-1", ...format, original, "--"])).split(
    "\n",
  );
  const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
  return makeCommit(repository, { ...changed, message: changed.message ?? lines.join("\n"), author });
}

const trees = new Map<string, string>();
const MOST_TREES = 100;

function noteTree(commit: string, tree: string): void {
  if (trees.size >= MOST_TREES) trees.clear();
  if (OBJECT_ID.test(commit) && OBJECT_ID.test(tree)) trees.set(commit, tree);
}

/** A commit's tree where that is known already, so that a question about either is the same question. */
export function asTree(name: string): string {
  return trees.get(name) ?? name;
}

export async function treeOf({ root }: Repository, commit: string): Promise<string> {
  const tree = trees.get(commit) ?? (await git(root, ["rev-parse", "--verify", `${commit}^{tree}`]));
  noteTree(commit, tree);
  return tree;
}

export async function parentsOf({ root }: Repository, commit: string): Promise<string[]> {
  return (await git(root, ["rev-parse", `${commit}^@`])).split("\n").filter(Boolean);
}

export async function isAncestor({ root }: Repository, older: string, newer: string): Promise<boolean> {
  return older === newer || (await askGit(root, ["merge-base", "--is-ancestor", older, newer])) !== undefined;
}

export function mergeBase({ root }: Repository, one: string, other: string): Promise<string | undefined> {
  return askGit(root, ["merge-base", one, other]);
}

/** The commit with no files on which a history began, if it did. Such a history can be put on any base. */
export async function emptyRoot({ root }: Repository, commit: string): Promise<string | undefined> {
  const first = await git(root, ["rev-list", "--first-parent", "--max-parents=0", commit, "--"]);
  return (await git(root, ["ls-tree", first])) === "" ? first : undefined;
}

/** Flags that make a diff the same whatever the person's git settings and the change's own attributes say. */
export const PLAIN_DIFF = [
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--ignore-submodules=none",
  "--find-renames",
];

export interface AppliedChange {
  /** With conflict markers, where there are conflicts. */
  tree: string;
  conflicts: string[];
}

/** Applies the change between `from` and `to` onto another commit, with no worktree. */
export async function applyChange(
  repository: Repository,
  from: string,
  to: string,
  onto: string,
): Promise<AppliedChange> {
  if (from === onto) return { tree: await treeOf(repository, to), conflicts: [] };
  // Before 2.40, merge-tree cannot be told its merge base, so both sides are given `from` as their parent.
  // A conflict's markers repeat the argument, so each side is spelled as a search for its own message, which names it.
  const side = async (commit: string, name: string): Promise<string> =>
    `${await makeCommit(repository, { tree: `${commit}^{tree}`, parents: [from], message: name })}^{/${name}}`;
  const args = [
    "merge-tree",
    "--write-tree",
    "--name-only",
    "--no-messages",
    "-z",
    ...(await Promise.all([side(onto, "upstream"), side(to, "this task")])),
  ];
  const { exitCode, stdout, stderr } = await tryGit(repository.root, args);
  const [tree, ...conflicts] = nulSeparated(stdout.toString("utf8"));
  if (exitCode > 1 || !tree) throw gitFailure(args, stderr);
  return { tree, conflicts: exitCode === 1 && conflicts.length === 0 ? ["a renamed folder"] : conflicts };
}
