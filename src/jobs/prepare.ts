import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { commandEnvironment } from "../agents/environment.ts";
import { masker } from "../agents/secrets.ts";
import { readText, remove } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { describeEnding, type Environment, type ProcessResult, runProcess, shell } from "../system/process.ts";
import { hash, tail } from "../system/text.ts";
import { type JobContext, Stopped, Unprepared } from "./job.ts";
import { openLog } from "./log.ts";
import { noteServices } from "./orphans.ts";
import { requireIntact, type Slot } from "./pool.ts";
import { checkOut, inWorktree } from "./worktree.ts";

/** A change to one of these may change what `setup` installs. */
const MANIFESTS = [
  ...["package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-*.yaml", ".npmrc", ".yarnrc*", "bun.lockb"],
  ...["pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*", "Pipfile", "environment.y*ml"],
  ...["go.mod", "go.sum", "go.work", "Cargo.toml", "Gemfile", "composer.json", "mix.exs", "pom.xml", "*.gradle*"],
  ...["*.csproj", "*.lock", "*.patch", ".tool-versions", ".nvmrc", ".python-version", ".gitmodules"],
  // What `setup` installed is cleaned away at a commit that does not ignore it.
  ".gitignore",
].map((name) => `:(glob)**/${name}`);

/** The environment of commands in a slot. Task runners would otherwise replay a result from another worktree. */
export function slotEnvironment(context: JobContext, slot: Slot): Environment {
  return {
    ...commandEnvironment(context.repository, context.settings),
    ...slotVariables(slot),
  };
}

export function slotVariables(slot: Slot): Environment {
  const caches = { TURBO_CACHE_DIR: path.join(slot.dir, "turbo"), NX_CACHE_DIRECTORY: path.join(slot.dir, "nx") };
  if (slot.name.startsWith("agent")) return caches;
  // Python trusts bytecode by size and whole seconds, so it would run one commit's code on the next.
  return { ...caches, TURBO_FORCE: "true", NX_SKIP_NX_CACHE: "true", PYTHONDONTWRITEBYTECODE: "1" };
}

/** The person's files that `copy` names, from the project's root. */
export function filesToCopy({ repository, settings }: JobContext): string[] {
  if (settings.copy.length === 0) return [];
  return globSync(settings.copy, { cwd: repository.root, dot: true, ignore: [".git/**"] }).sort();
}

/** Copies what the commit does not hold itself, and gives the copies' paths. */
export async function copyIn(context: JobContext, slot: Slot): Promise<string[]> {
  const wanted = filesToCopy(context);
  if (wanted.length === 0) return [];
  const tracked = new Set(nulSeparated(await inWorktree(slot.worktree, ["ls-files", "-z"])));
  return wanted
    .filter((file) => !tracked.has(file))
    .map((file) => {
      const copy = path.join(slot.worktree.path, file);
      remove(copy);
      fs.cpSync(path.join(context.repository.root, file), copy, { dereference: true });
      return copy;
    });
}

const setupStamp = (slot: Slot): string => path.join(slot.dir, "setup-stamp");

/** What `setup` depends on, as the slot's index has it now. */
async function setupInputs({ settings }: JobContext, slot: Slot): Promise<string> {
  // A script that the command names is an input too.
  const named =
    settings.setup?.match(/[\w-][\w./-]*\.\w+|(?<=\.\/)[\w/-]+/g)?.filter((word) => !word.includes("..")) ?? [];
  return hash(settings.setup, await inWorktree(slot.worktree, ["ls-files", "--stage", "--", ...MANIFESTS, ...named]));
}

/** Makes the slot's next job run `setup` again. */
export function forgetSetup(slot: Slot): void {
  remove(setupStamp(slot));
}

/** A writer that changed a manifest has probably installed from it, so the next job must set up again. */
export async function forgetSetupIfChanged(context: JobContext, slot: Slot): Promise<void> {
  if (context.settings.setup === undefined) return;
  if (readText(setupStamp(slot)) !== (await setupInputs(context, slot))) forgetSetup(slot);
}

/** Checks the commit out and makes it usable. It gives the paths of the `copy` files. It may throw `Unprepared`. */
export async function prepare(context: JobContext, slot: Slot, commit: string): Promise<string[]> {
  const { repository, settings } = context;
  await checkOut(slot.worktree, commit, repository.root);
  const copies = await copyIn(context, slot);
  if (settings.setup === undefined) return copies;
  const inputs = await setupInputs(context, slot);
  if (readText(setupStamp(slot)) === inputs) return copies;

  forgetSetup(slot);
  context.emit({ type: "action", task: context.task, action: `setup: ${settings.setup}` });
  await runStep(context, slot, "setup", settings.setup, slotEnvironment(context, slot));
  fs.writeFileSync(setupStamp(slot), inputs);
  // What it wrote that is not ignored would pass for part of the change.
  await checkOut(slot.worktree, commit, repository.root);
  return copyIn(context, slot);
}

/** Runs a shell line in the slot's worktree, with a rung's deadline. */
export async function runInSlot(
  { settings, signal }: JobContext,
  slot: Slot,
  line: string,
  options: { env: Environment; outputFile: string; keepDescendants?: boolean },
): Promise<ProcessResult> {
  const timeoutMs = settings.limits.rungTimeout;
  const result = await runProcess({ command: shell(line), cwd: slot.worktree.path, timeoutMs, signal, ...options });
  if (result.ending === "stopped") throw new Stopped();
  return result;
}

async function runStep(
  context: JobContext,
  slot: Slot,
  step: "setup" | "up",
  line: string,
  env: Environment,
): Promise<ProcessResult> {
  const outputFile = path.join(slot.scratch, `${step}.out`);
  const result = await runInSlot(context, slot, line, { env, outputFile, keepDescendants: step === "up" });
  openLog(context, step).write(`$ ${line}\n${result.lastOutput}\n[${describeEnding(result)}]`);
  if (result.exitCode === 0) return result;
  await result.endLeftovers();
  requireIntact(slot);
  const said = masker(context.repository, context.settings)(result.lastOutput);
  throw new Unprepared(step, `\`${step}\` (${line}) ${describeEnding(result)}:\n${tail(said, 1500)}`);
}

/** Runs `use` between `up` and `down`, with the variables that name this job's services. `down` always runs. */
export async function withServices<T>(
  context: JobContext,
  slot: Slot,
  use: (variables: Environment) => Promise<T>,
): Promise<T> {
  const { up, down, limits } = context.settings;
  const variables = { FOLDLOOP_SLOT: `foldloop_${randomBytes(5).toString("hex")}` };
  const env = { ...slotEnvironment(context, slot), ...variables };
  const cwd = slot.worktree.path;
  const runDown =
    down === undefined
      ? undefined
      : noteServices(context.repository, { down, cwd, variables, timeoutMs: limits.rungTimeout });
  let services: ProcessResult | undefined;
  try {
    if (up !== undefined) services = await runStep(context, slot, "up", up, env);
    return await use(variables);
  } finally {
    const problem = await runDown?.(env);
    if (problem) context.emit({ type: "notice", message: problem });
    await services?.endLeftovers();
  }
}
