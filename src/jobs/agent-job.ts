import fs from "node:fs";
import path from "node:path";
import { type AgentResult, INPUT_FOLDER, type SessionRequest, type UsageWatcher } from "../agents/agent.ts";
import { agentEnvironment } from "../agents/environment.ts";
import { runCli } from "../agents/run.ts";
import { knownSecrets, MASK, masker } from "../agents/secrets.ts";
import type { LeftOut } from "../board/run.ts";
import type { Agent } from "../settings/roles.ts";
import { fencesAgent } from "../settings/roles.ts";
import type { CollabRole, Role } from "../settings/vocabulary.ts";
import { ifPresent, listFolder, remove } from "../system/files.ts";
import { GitFailure } from "../system/git.ts";
import type { Environment } from "../system/process.ts";
import { oneLine } from "../system/text.ts";
import { capture, findIgnoredSource, undoAdditions } from "./capture.ts";
import { fenceAround, fencesCode, slotFence } from "./fence.ts";
import { type JobContext, type JobKind, SetupFailed } from "./job.ts";
import { keepSession, sessionHome, slotKeeping, takeSession } from "./kept-sessions.ts";
import { partsOf, withoutSecrets } from "./leaks.ts";
import { removeInside } from "./links.ts";
import { openLog } from "./log.ts";
import { fileClock, requireIntact, type Slot, withSlot } from "./pool.ts";
import { agentInWorktree, forgetSetupIfChanged, prepare, slotVariables } from "./prepare.ts";
import { withServices } from "./services.ts";
import { forgetUnfinished, keepUnfinished, noteUnfinished, saveUnfinished } from "./unfinished.ts";
import { checkOut, checkOutForReading, listChanges } from "./worktree.ts";

export interface AgentJob {
  agent: Agent;
  role: Role | CollabRole;
  commit: string;
  tree: string;
  prompt: string;
  answerSchema: Record<string, unknown>;
  files: ({ name: string } & ({ path: string } | { text: string }))[];
  budgetUsd: number | undefined;
  budgetTokens?: number;
  /** Set by the machine that runs the job. */
  watcher?: UsageWatcher;
  /** The agent may write and run commands in a worktree that is set up, and all that it changes is thrown away. */
  explores?: boolean;
  /** For an agent that needs something running beside it. Only the kind's name travels to a worker. */
  kind?: AgentKind;
  /** Commits that its prompt names, and that `commit` does not hold. */
  alsoReads?: string[];
  /** Files outside its worktree that its prompt names. */
  alsoSees?: string[];
  variables?: Environment;
  /** The agent runs in this folder instead of a worktree, and the caller deals with what it leaves. */
  folder?: { cwd: string; scratch: string };
  /** Only the writer has this. */
  writes?: {
    /** Where its work is kept if it is cut off, under `refs/foldloop/`, and the parents of that commit. */
    unfinishedRef: string;
    parents: string[];
    /** Away from the base, a `setup` or `up` that fails may be just what the writer is asked to repair. */
    isAtBase: boolean;
    /** The name to keep its session under, and that of the session which it continues if its CLI can. */
    session?: { keepAs: string; resumes?: string };
  };
}

export type AgentKind = JobKind<AgentJob, AgentJobResult>;

export interface AgentJobResult extends AgentResult {
  /** The files that the agent left, without the ignored ones. Only a writer's tree is ever used. */
  tree: string;
  changedAnything: boolean;
  leftOut?: LeftOut[];
}

/** Each task's agents keep to one slot, so that tasks which run side by side leave each other's sessions free. */
const lastSlots = new Map<string, string>();

export async function runAgentHere(context: JobContext, job: AgentJob): Promise<AgentJobResult> {
  if (job.folder)
    return { ...(await runInFolder(context, job.folder, job, {})), tree: job.tree, changedAnything: false };
  const isFenced = fencesCode(context) || fencesAgent(context.settings, job.agent);
  const run = async (slot: Slot): Promise<AgentJobResult> => {
    lastSlots.set(context.task, slot.name);
    await saveUnfinished(context.repository, slot);
    return job.writes ? runWriter(context, slot, job, job.writes) : runReader(context, slot, job);
  };
  const resumes = job.writes?.session?.resumes;
  const preferred = (resumes && slotKeeping(context.repository, resumes)) || lastSlots.get(context.task);
  return withSlot(context.repository, "agent", isFenced, run, preferred);
}

async function runReader(context: JobContext, slot: Slot, job: AgentJob): Promise<AgentJobResult> {
  const { worktree } = slot;
  // An agent that only reads needs nothing installed, and a submodule that is missing is the ladder's to report.
  const { commit, explores } = job;
  const filling = explores
    ? prepare(context, slot, commit).then(() => undefined)
    : checkOutForReading(worktree, commit, context.repository.root);
  const ignored = (await filling.catch(ignoreSetupFailure)) ?? (await listChanges(worktree)).others;
  const began = fileClock(slot);
  const result = await runInWorktree(context, slot, job, {});
  const changedAnything = await undoAdditions(context.repository, worktree, { tree: job.tree, ignored, began });
  if (explores) await forgetSetupIfChanged(context, slot);
  return { ...result, tree: job.tree, changedAnything };
}

function mapTexts<T>(value: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(value, (_, part: unknown) => (typeof part === "string" ? change(part) : part)));
}

/** Secrets that were found only in the writer's files may be in its words and its transcript too. */
function hideSecrets({ logDir }: JobContext, result: AgentResult, secrets: readonly string[]): AgentResult {
  if (secrets.length === 0) return result;
  const parts = secrets.flatMap(partsOf);
  const hide = (text: string): string => withoutSecrets(text, parts, MASK);
  for (const file of listFolder(logDir).map((name) => path.join(logDir, name)))
    ifPresent(() => fs.writeFileSync(file, hide(fs.readFileSync(file, "utf8"))));
  return mapTexts(result, hide);
}

function ignoreSetupFailure(error: unknown): undefined {
  if (!(error instanceof SetupFailed)) throw error;
}

async function runWriter(
  context: JobContext,
  slot: Slot,
  job: AgentJob,
  writes: NonNullable<AgentJob["writes"]>,
): Promise<AgentJobResult> {
  const tolerate = (error: unknown): undefined => {
    if (writes.isAtBase || !(error instanceof SetupFailed)) throw error;
    return undefined;
  };
  const copies = await prepare(context, slot, job.commit).catch(tolerate);
  if (!copies) await checkOut(slot.worktree, job.commit, context.repository.root).catch(ignoreSetupFailure);
  const notWork = [...(copies ?? []), path.join(slot.worktree.path, INPUT_FOLDER)];
  const known = knownSecrets(context.repository, context.settings);
  let began = 0;
  const start = (variables: Environment): Promise<AgentResult> => {
    began = fileClock(slot);
    noteUnfinished(slot, { ref: writes.unfinishedRef, parents: writes.parents, tree: job.tree, notWork });
    const resume = writes.session?.resumes ? takeSession(slot, writes.session.resumes, job.agent) : undefined;
    return runInWorktree(context, slot, { ...job, ownHome: sessionHome(slot), resume }, variables);
  };
  const { session, ...result } = (await withServices(context, slot, start).catch(tolerate)) ?? (await start({}));
  // A `.env` that the writer made stays out of the commit, and its values must stay out of the receipt.
  const inWorktree = knownSecrets({ ...context.repository, root: slot.worktree.path }, context.settings);
  const made = inWorktree.filter((secret) => !known.includes(secret));
  const hide = (found: string[]): AgentResult => hideSecrets(context, result, [...found, ...made]);
  if (result.ending.kind !== "finished") {
    const secrets = await saveUnfinished(context.repository, slot, known);
    await forgetSetupIfChanged(context, slot);
    return { ...hide(secrets), tree: job.tree, changedAnything: false };
  }
  try {
    for (const file of notWork) removeInside(slot.worktree.path, file);
    const { tree, leftOut, secrets } = await capture(context.repository, slot.worktree, job.tree, { began, known });
    await forgetSetupIfChanged(context, slot);
    const ignored = await findIgnoredSource(slot.worktree, began);
    if (ignored.length > 0) {
      // The next job clears the worktree, so their text is kept in a commit beside the work.
      const whole = await capture(context.repository, slot.worktree, tree, { known, ignored });
      const keptIn = await keepUnfinished(context.repository, writes.unfinishedRef, whole.tree, writes.parents);
      leftOut.push(...ignored.map((file) => ({ file, why: "an ignore rule matches it", isSource: true, keptIn })));
      secrets.push(...whole.secrets);
    }
    forgetUnfinished(slot);
    // A later run would not know to hide these secrets, if the session repeated them.
    if (session && writes.session && secrets.length + made.length === 0)
      keepSession(slot, writes.session.keepAs, job.agent, session);
    return { ...hide(secrets), tree, leftOut, changedAnything: tree !== job.tree };
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    const reason = `What it left cannot be committed: ${oneLine(error.message, 300)}`;
    return { ...result, ending: { kind: "failed", reason }, tree: job.tree, changedAnything: false };
  }
}

async function runInWorktree(
  context: JobContext,
  slot: Slot,
  job: AgentJob & SessionRequest,
  variables: Environment,
): Promise<AgentResult> {
  const folder = { cwd: slot.worktree.path, scratch: slot.scratch };
  const result = await runInFolder(
    context,
    folder,
    job,
    { ...slotVariables(slot), ...variables },
    slotFence(context, slot),
  );
  requireIntact(slot);
  return result;
}

async function runInFolder(
  context: JobContext,
  folder: NonNullable<AgentJob["folder"]>,
  job: AgentJob & SessionRequest,
  variables: Environment,
  around = fenceAround(context, folder, "agent"),
): Promise<AgentResult> {
  const { repository, settings, task, emit } = context;
  const inputs = path.join(folder.cwd, INPUT_FOLDER);
  remove(inputs);
  for (const file of job.files) {
    fs.mkdirSync(inputs, { recursive: true });
    const target = path.join(inputs, file.name);
    if ("path" in file) ifPresent(() => fs.copyFileSync(file.path, target));
    else fs.writeFileSync(target, file.text);
  }
  const scratch = fs.mkdtempSync(path.join(folder.scratch, "agent-"));
  const log = openLog(context, job.role);
  const mask = masker(repository, settings);
  log.write(`# ${job.role}: ${job.agent.name}\n`);
  openLog(context, `${job.role}-prompt`).write(job.prompt);
  const env = job.folder
    ? agentEnvironment(repository, settings, job.agent)
    : agentInWorktree(context, job.agent, folder.cwd);
  const result = await runCli({
    agent: job.agent,
    role: job.role,
    task,
    access: job.writes || job.explores ? "write" : "read",
    prompt: job.prompt,
    answerSchema: job.answerSchema,
    cwd: folder.cwd,
    scratch,
    ownHome: job.ownHome,
    resume: job.resume,
    fence: fencesAgent(settings, job.agent)
      ? { ...around, read: [...around.read, ...(job.alsoSees ?? [])] }
      : undefined,
    env: { ...env, ...variables, ...job.variables },
    timeoutMs: settings.limits.agentTimeout,
    idleMs: settings.limits.agentIdle,
    budgetUsd: job.budgetUsd,
    budgetTokens: job.budgetTokens,
    watcher: job.watcher,
    signal: context.signal,
    onAction: (action) => emit({ type: "action", task, action: oneLine(mask(action), 200) }),
    onLog: log.write,
  }).finally(() => remove(inputs));
  // Everything that an agent says may end up in a receipt, a commit or a notification.
  return mapTexts(result, mask);
}
