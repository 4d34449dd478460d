// A deploy or a rollback: the one kind of command that must never run twice, and that outlives a killed loop.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { masker } from "../../agents/secrets.ts";
import { type JobContext, Stopped } from "../../jobs/job.ts";
import { logOutput } from "../../jobs/log.ts";
import { withSlot } from "../../jobs/pool.ts";
import { prepare, slotEnvironment } from "../../jobs/prepare.ts";
import { endProcessTree } from "../../system/descendants.ts";
import { ifPresent, readText, remove } from "../../system/files.ts";
import { capOutput, endOfFile } from "../../system/output.ts";
import { describeEnding, type Environment, type ProcessResult, runProcess, shell } from "../../system/process.ts";
import { hasArgument } from "../../system/process-table.ts";
import type { Repository } from "../../system/repository.ts";
import { hash, tail } from "../../system/text.ts";

interface DeployJob {
  /** A job with this name runs once, however often it is asked for. */
  name: string;
  title: string;
  service: string;
  line: string;
  /** The commit that its worktree has. */
  commit: string;
  variables: Environment;
}

/** `unknown`: it began, and nothing saw it end. */
type DeployResult = { ending: "done" | "unknown" } | { ending: "failed"; why: string };

/** The shell itself leaves the trace, so the trace is right even if the loop dies. With `set -C`, only one shell can begin. */
const TRACED = `foldloop_trace=$1 foldloop_line=$2; set --
set -C; echo $$ >"$foldloop_trace.began" || exit; set +C; sync "$foldloop_trace.began" 2>/dev/null
(eval "$foldloop_line"); echo $? >"$foldloop_trace.ended"`;

const LOOK_MS = 250;

const TRACES = "deploys";
const tracesDir = ({ stateDir }: Repository): string => path.join(stateDir, TRACES);

export function forgetDeploys(repository: Repository): void {
  remove(tracesDir(repository));
}

function begin(context: JobContext, job: DeployJob, trace: string): Promise<ProcessResult> {
  // A slot for each service: a deploy may leave a server running from its files.
  return withSlot(context.repository, `deploy-${hash(job.service).slice(0, 8)}`, false, async (slot) => {
    await prepare(context, slot, job.commit);
    context.emit({ type: "action", task: context.task, action: job.line });
    return runProcess({
      command: [...shell(TRACED), "sh", trace, job.line],
      cwd: slot.worktree.path,
      env: { ...slotEnvironment(context, slot), ...job.variables },
      timeoutMs: context.settings.ship.deployTimeout,
      signal: context.signal,
      outputFile: `${trace}.out`,
      keepDescendants: true,
      owner: `FOLDLOOP_DEPLOY_${hash(job.name)}`,
    });
  });
}

/** Waits for the command that an earlier loop began, and ends it at its deadline. What it has detached stays. */
async function awaitEarlierRun({ settings, signal, emit, task }: JobContext, trace: string): Promise<void> {
  const pid = Number(readText(`${trace}.began`));
  // The shell has the trace as an argument, which tells it from a later process with the same id.
  const isRunning = (): boolean => pid > 0 && hasArgument(pid, path.join(TRACES, path.basename(trace)));
  if (isRunning()) emit({ type: "action", task, action: "waiting for the command that an earlier run began" });
  // Silence is no reason to end it: a rollout may print nothing for minutes.
  for (let total = 0; isRunning(); total += LOOK_MS) {
    if (signal.aborted) throw new Stopped();
    if (total >= settings.ship.deployTimeout) return endProcessTree(undefined, pid);
    await sleep(LOOK_MS);
  }
}

/** Runs the command unless it has begun before, and says how it ended. It may throw `SetupFailed`, before it begins. */
export async function deployOnce(context: JobContext, job: DeployJob): Promise<DeployResult> {
  const trace = path.join(tracesDir(context.repository), hash(job.name));
  const watched = fs.existsSync(`${trace}.began`) ? undefined : await begin(context, job, trace);
  if (watched?.ending === "stopped") throw new Stopped();
  const output = ifPresent(() => fs.openSync(`${trace}.out`, fs.constants.O_RDWR | fs.constants.O_APPEND));
  await awaitEarlierRun(context, trace).finally(output === undefined ? undefined : capOutput(output));
  const code = Number.parseInt(readText(`${trace}.ended`) ?? "", 10);
  // A signal that nobody saw may have been the one that stopped the loop.
  const isKnown = watched ? watched.ending !== "exited" || code >= 0 : code <= 128;
  const result = { ending: watched?.ending ?? "exited", exitCode: code, lastOutput: endOfFile(`${trace}.out`) };
  const ending = isKnown ? describeEnding(result) : "was cut off";
  await logOutput(context, job.title, job.line, `${trace}.out`, result.lastOutput, ending);
  if (!isKnown) return { ending: "unknown" };
  if (code === 0) return { ending: "done" };
  const said = tail(masker(context.repository, context.settings)(result.lastOutput), 400);
  return { ending: "failed", why: `${ending}${said && `: ${said}`}` };
}
