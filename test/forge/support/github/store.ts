// The double's state: a real bare repository, and what GitHub keeps beside one.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export class Refusal extends Error {
  constructor(status, message, errors) {
    super(message);
    Object.assign(this, { status, errors });
  }
}

export const RIGHTS = { owner: "admin", mate: "write", stranger: "read" };
export const now = () => new Date().toISOString().replace(/\.\d+/, "");

export class Store {
  home = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-github-"));
  dir = path.join(this.home, "owner/words.git");
  env = { PATH: process.env.PATH, HOME: this.home };
  /** Issues and pull requests share their numbers. */
  issues = [];
  labels = [];
  /** Each stream counts its ids from 1, as nothing promises that they differ. */
  comments = [];
  inline = [];
  reviews = [];
  protect;
  methods = ["squash", "merge", "rebase"];
  /** How often a pull request has joined the merge queue. */
  enqueued = 0;

  constructor(url) {
    this.url = url;
    fs.mkdirSync(this.dir, { recursive: true });
    fs.writeFileSync(path.join(this.home, ".gitconfig"), "[user]\nname = GitHub\nemail = github@example.test\n");
    this.git("init", "-q", "--bare", "-b", "main");
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.dir, env: this.env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  tip(branch) {
    return this.git("for-each-ref", "--format=%(objectname)", `refs/heads/${branch}`) || undefined;
  }

  add(list, item) {
    list.push({ id: list.length + 1, created_at: now(), ...item });
    return list.at(-1);
  }

  found(list, id) {
    const item = list[id - 1];
    if (!item) throw new Refusal(404, "Not Found");
    return item;
  }

  open(author, { title, body }, pull) {
    const issue = this.add(this.issues, { author, title, body, state: "open", labels: [], events: [], pull });
    return Object.assign(issue, { updated_at: issue.created_at });
  }

  pull(number) {
    const issue = this.found(this.issues, number);
    if (!issue.pull) throw new Refusal(404, "Not Found");
    return issue;
  }

  /** After a push. GitHub then has to work out again whether each can be merged. */
  followBranches() {
    for (const { id, pull, state } of this.issues) {
      if (!pull || state !== "open") continue;
      const [sha = pull.sha, baseSha] = [this.tip(pull.branch), this.tip(pull.base)];
      if (sha === pull.sha && baseSha === pull.baseSha) continue;
      Object.assign(pull, { sha, baseSha, isKnown: false });
      this.git("update-ref", `refs/pull/${id}/head`, sha);
    }
  }

  /** Undefined where they conflict. */
  mergedTree({ baseSha, sha }) {
    try {
      return this.git("merge-tree", "--write-tree", baseSha, sha);
    } catch {
      return undefined;
    }
  }

  /** GitHub makes every commit anew, even where the branch could be fast-forwarded, and leaves merge commits out. */
  rebased({ baseSha, sha }) {
    const folder = path.join(this.home, "rebase");
    this.git("worktree", "add", "--detach", folder, sha);
    this.git("-C", folder, "rebase", "--force-rebase", baseSha);
    const commit = this.git("-C", folder, "rev-parse", "HEAD");
    this.git("worktree", "remove", folder);
    return commit;
  }

  merge(issue, method, { commit_title = `${issue.title} (#${issue.id})`, commit_message }) {
    const { pull } = issue;
    const tree = this.mergedTree(pull);
    if (!tree) throw new Refusal(405, "Pull Request is not mergeable");
    const message = commit_message ?? this.git("log", "--format=%B", `${pull.baseSha}..${pull.sha}`);
    const parents = ["-p", pull.baseSha, ...(method === "merge" ? ["-p", pull.sha] : [])];
    const commit =
      method === "rebase"
        ? this.rebased(pull)
        : this.git("commit-tree", ...parents, "-m", commit_title, "-m", message, tree);
    this.git("update-ref", `refs/heads/${pull.base}`, commit, pull.baseSha);
    Object.assign(pull, { mergedAt: now(), commit });
    Object.assign(issue, { state: "closed", updated_at: now() });
    for (const [, number] of `${issue.body} ${commit_title} ${message}`.matchAll(
      /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi,
    ))
      Object.assign(this.issues[number - 1] ?? {}, { state: "closed", updated_at: now() });
    this.followBranches();
    return commit;
  }

  /** From now on, pushes are those of a token without the `workflow` scope. */
  refuseWorkflows() {
    const words = "refusing to allow an OAuth App to create or update workflow `$file` without `workflow` scope";
    const hook = `#!/bin/sh
while read -r old new ref; do
  file=$(git diff --name-only main "$new" -- .github/workflows)
  [ -z "$file" ] || { echo "${words.replaceAll("`", "\\`")}" >&2; exit 1; }
done
`;
    fs.writeFileSync(path.join(this.dir, "hooks/pre-receive"), hook, { mode: 0o755 });
  }

  setProtection(protect) {
    this.protect = protect;
    const hook = `#!/bin/sh\n[ "$1" != refs/heads/${protect.branch} ] || { echo "GH006: Protected branch update failed" >&2; exit 1; }\n`;
    fs.writeFileSync(path.join(this.dir, "hooks/update"), hook, { mode: 0o755 });
  }
}
