// Runs the person's git hooks, as githooks(5) describes them, on work that is about to be delivered.

import fs from "node:fs";
import path from "node:path";
import { commandEnvironment } from "../../agents/environment.ts";
import { masker } from "../../agents/secrets.ts";
import { withSecretsEmptied } from "../../fence/private-files.ts";
import { runFenced } from "../../fence/run.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { ifPresent, isFile, readText, remove } from "../../system/files.ts";
import { git, nulSeparated } from "../../system/git.ts";
import { describeEnding, type Environment } from "../../system/process.ts";
import type { Branch } from "../../system/refs.ts";
import type { Repository } from "../../system/repository.ts";
import { duration } from "../../system/text.ts";
import { fencesCode, slotFence } from "../fence.ts";
import { type JobContext, SetupFailed, Stopped } from "../job.ts";
import { openLog } from "../log.ts";
import { withSlot } from "../pool.ts";
import { type HookCheckout, inProject, prepareForHooks } from "./worktree.ts";

/** A hook or the secret scan refused the work. A second try would end the same way, and it costs the task no attempt. */
export class DeliveryRefused extends ExpectedError {
  constructor(
    readonly summary: string,
    readonly details = "",
  ) {
    const next = "Nothing was delivered. Fix that on the task's branch or with `foldloop reject`, then approve again.";
    super(`${summary}\n${details}`.trim(), next, EXIT.refused);
  }
}

type Hook = "pre-commit" | "commit-msg" | "pre-push";
const SHOWN_CHARACTERS = 3000;

async function hooksDir({ root, gitDir }: Repository): Promise<string> {
  // The last value is foldloop's own, which turns hooks off, so the person's is the one before it.
  const listed = await git(root, ["config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath"]);
  const values = listed.split("\0").filter((_, index) => index % 2 === 1);
  const named = values.at(-2);
  if (named === undefined) return path.join(gitDir, "hooks");
  const dir = path.resolve(root, named);
  return ifPresent(() => fs.realpathSync(dir)) ?? dir;
}

/** Whether a hook is the one that `git lfs install` writes: a test that the program exists, and a call of it. */
function isOnlyLfs(script: string): boolean {
  const lines = script.split("\n").filter((line) => line.trim() && !line.startsWith("#"));
  return (
    lines.length > 0 && lines.every((line) => /^(command -v git-lfs .*exit 2; }|git lfs [a-z-]+ "\$@")$/.test(line))
  );
}

interface HookSession {
  worktree: string;
  /** The files that are the person's and not the commit's. */
  replaced: string[];
  /** Throws `Refused` if the hook fails. */
  run(hook: Hook, args: string[], more: { env?: Environment; input?: string }): Promise<void>;
}

/** Returns undefined, without calling `use`, if the person has none of these hooks. */
async function withHooks<T>(
  context: JobContext,
  hooks: Hook[],
  checkout: HookCheckout,
  use: (session: HookSession) => Promise<T>,
): Promise<T | undefined> {
  const { repository, settings, signal } = context;
  const theirs = await hooksDir(repository);
  const folder = inProject(repository, theirs);
  const files = hooks.map((hook) => path.join(theirs, hook));
  // The branch that the person is on may lack a hook that the base has.
  const listBase = ["--literal-pathspecs", "ls-tree", checkout.base.commit, "--", ...files];
  const hasAny = files.some((file) => isFile(file, "run")) || (folder && (await git(repository.root, listBase)));
  if (!hasAny) return undefined;
  const tools = [await git(repository.root, ["--exec-path"]), process.env.PATH];
  const env = { ...commandEnvironment(repository, settings), PATH: tools.join(path.delimiter) };
  const timeoutMs = settings.limits.rungTimeout;

  return withSlot(repository, "cold", fencesCode(context), async (slot) => {
    const worktree = slot.worktree.path;
    const gitFolder = path.join(worktree, ".git");
    try {
      const { dir, replaced, linked } = await prepareForHooks(context, slot, theirs, checkout);
      const run: HookSession["run"] = async (hook, args, more) => {
        const file = path.join(dir, hook);
        if (!isFile(file, "run")) return;
        context.emit({ type: "step", task: context.task, step: `running your ${hook} hook` });
        // Like git, the shell runs a script that has no `#!` line.
        const command = ["/bin/sh", "-c", '"$0" "$@"', file, ...args];
        // Git LFS's own hook runs none of the work's code, and needs the person's login.
        const around = isOnlyLfs(readText(file) ?? "") ? undefined : slotFence(context, slot);
        const lfs = path.join(repository.gitDir, "lfs", "tmp");
        const fence = around && {
          ...around,
          read: [...around.read, dir, ...linked],
          write: [...around.write, lfs],
          pin: [gitFolder],
        };
        const config = readText(path.join(gitFolder, "config")) ?? "";
        if (fence) fs.writeFileSync(path.join(gitFolder, "config"), withSecretsEmptied(config));
        const result = await runFenced(fence, {
          ...more,
          command,
          cwd: worktree,
          env: { ...env, ...more.env },
          timeoutMs,
          signal,
        });
        // The loop's own git commands follow, and must not obey settings or links that the work's code has left.
        for (const entry of fs.readdirSync(gitFolder, { withFileTypes: true }))
          if (entry.isSymbolicLink() || /^(config|commondir)$/.test(entry.name))
            remove(path.join(gitFolder, entry.name));
        fs.writeFileSync(path.join(gitFolder, "config"), config);
        if (result.ending === "stopped") throw new Stopped();
        const masked = masker(repository, settings)(result.lastOutput).replaceAll(`${worktree}/`, "");
        // The cut is made after masking, so that it leaves no half of a secret.
        const output = masked.length > SHOWN_CHARACTERS ? `…${masked.slice(-SHOWN_CHARACTERS)}` : masked;
        openLog(context, hook).write(`$ ${hook}\n${output}\n[${describeEnding(result)}]`);
        if (result.exitCode === 0) return;
        const denial = result.denial(`Your ${hook} hook`);
        if (denial) throw new DeliveryRefused(denial.message, denial.next);
        const limit = result.ending === "timeout" ? ` of ${duration(timeoutMs)} (limits.rungTimeout)` : "";
        throw new DeliveryRefused(`Your ${hook} hook refused it: it ${describeEnding(result)}${limit}.`, output);
      };
      return await use({ worktree, replaced, run });
    } catch (error) {
      if (error instanceof SetupFailed)
        throw new DeliveryRefused("No worktree could be made for your hooks.", error.message);
      throw error;
    } finally {
      remove(slot.dir);
    }
  });
}

/** The tree that a hook has left staged, brought into the person's object store. */
async function stagedTree(
  { root, gitDir }: Repository,
  { worktree, replaced }: HookSession,
  commit: string,
): Promise<string> {
  if (replaced.length > 0) {
    const input = replaced.map((file) => `${file}\0`).join("");
    const reset = ["reset", "-q", "--no-refresh", commit, "--pathspec-from-file=-", "--pathspec-file-nul"];
    await git(worktree, ["--literal-pathspecs", ...reset], { input });
  }
  const tree = await git(worktree, ["write-tree"]);
  const changed = nulSeparated(await git(worktree, ["diff-tree", "-r", "-z", "--name-only", commit, tree]));
  if (changed.length > 0) {
    const pack = path.join(gitDir, "objects", "pack", "pack");
    await git(worktree, ["pack-objects", "-q", "--revs", "--local", pack], { input: `${tree}\n` });
  }
  return git(root, ["rev-parse", "--verify", `${tree}^{tree}`]);
}

/** Runs `pre-commit` and `commit-msg`, and returns what git would commit after them. */
export function runCommitHooks(
  context: JobContext,
  checkout: HookCheckout,
  message: string,
): Promise<{ tree: string; message: string } | undefined> {
  return withHooks(context, ["pre-commit", "commit-msg"], checkout, async (session) => {
    const env = { GIT_EDITOR: ":", GIT_INDEX_FILE: path.join(session.worktree, ".git", "index") };
    await session.run("pre-commit", [], { env });
    const tree = await stagedTree(context.repository, session, checkout.commit);
    const name = path.join(".git", "COMMIT_EDITMSG");
    fs.writeFileSync(path.join(session.worktree, name), `${message}\n`);
    await session.run("commit-msg", [name], { env });
    const edited = readText(path.join(session.worktree, name))?.trim();
    if (!edited) throw new DeliveryRefused("Your commit-msg hook left the message empty.");
    return { tree, message: edited };
  });
}

export interface PushRequest {
  base: Branch;
  remote: string;
  url: string;
  branch: string;
  commit: string;
  /** Where the branch stands on the remote. */
  tip: string | undefined;
}

export async function runPushHook(context: JobContext, push: PushRequest): Promise<void> {
  const { base, remote, url, branch, commit, tip = "0".repeat(commit.length) } = push;
  await withHooks(context, ["pre-push"], { base, branch, head: commit, commit }, async ({ worktree, run }) => {
    // Hooks find the new commits by what the remote is known to have.
    await git(worktree, ["update-ref", `refs/remotes/${remote}/${base.name}`, base.commit]);
    if (push.tip) await git(worktree, ["update-ref", `refs/remotes/${remote}/${branch}`, tip]);
    const input = `refs/heads/${branch} ${commit} refs/heads/${branch} ${tip}\n`;
    // The push itself uploads large files, once every hook has agreed.
    await run("pre-push", [remote, url], { input, env: { GIT_LFS_SKIP_PUSH: "1" } });
  });
}
