import { describeEnding, type ProcessResult, runProcess } from "../system/process.ts";
import { duration, tail } from "../system/text.ts";
import type { Launch } from "./adapter.ts";
import { ADAPTERS } from "./adapters.ts";
import type { AgentRequest, AgentResult, Ending } from "./agent.ts";
import { because } from "./failures.ts";
import type { Usage } from "./meter.ts";
import { canRun } from "./programs.ts";
import { Progress } from "./progress.ts";

/** At the deadline, a model that has said nothing for this long is to blame for it. */
const STALLED_MS = 5 * 60_000;

const SPEND_LOOK_MS = 500;

/** Runs one agent to its end. Whatever goes wrong with the agent is in the result, and is never thrown. */
export async function runCli(request: AgentRequest): Promise<AgentResult> {
  const progress = new Progress(request);
  const ending = await run(request, progress);
  if ("reason" in ending) progress.log(ending.reason);
  progress.spending.finishSession();
  const usage = spentBy(progress, ending);
  request.watcher?.onUsage(usage);
  if (progress.fault) throw progress.fault;
  return { ending, usage: usage ?? { tokens: 0, usd: undefined } };
}

/** Undefined: it never started, or was turned away before any reply. */
function spentBy({ spending, hasStarted, hasReplied }: Progress, { kind }: Ending): Usage | undefined {
  const hasWorked = hasReplied || !spending.meter.isEmpty || spending.stated.tokens > 0 || !!spending.stated.usd;
  const isCounted = hasWorked || (hasStarted && (kind === "finished" || kind === "failed" || kind === "stopped"));
  return isCounted ? spending.usage() : undefined;
}

async function run(request: AgentRequest, progress: Progress): Promise<Ending> {
  const { agent, cwd, env } = request;
  if (request.signal.aborted) return { kind: "stopped" };
  if ((request.budgetUsd ?? 1) <= 0 || (request.budgetTokens ?? 1) <= 0) return { kind: "over-budget" };
  const adapter = ADAPTERS[agent.kind];
  const program = adapter.program(agent);
  if (!canRun(program, env, cwd)) return unstartable(request, `${program} was not found, or is not executable`);
  const launch = await adapter.launch(request, progress);
  return "kind" in launch ? launch : runLaunch(request, launch, progress);
}

function unstartable({ agent }: AgentRequest, cause: string): Ending {
  const reason = because(`The agent "${agent.name}" cannot be started`, cause);
  return { kind: "unusable", reason, next: ADAPTERS[agent.kind].install };
}

async function runLaunch(request: AgentRequest, launch: Launch, progress: Progress): Promise<Ending> {
  const { agent, cwd, env } = request;
  progress.hasStarted = !request.signal.aborted;
  progress.watchSpend();
  const watch = setInterval(() => progress.watchSpend(), SPEND_LOOK_MS);
  let overdue: Ending | undefined;
  const result = await runProcess({
    command: launch.command,
    cwd,
    env: { ...env, ...launch.env, FOLDLOOP_ROLE: request.role, FOLDLOOP_TASK: request.task },
    input: launch.input,
    timeoutMs: request.timeoutMs,
    idleMs: request.idleMs ?? ADAPTERS[agent.kind].idleMs,
    signal: AbortSignal.any([request.signal, progress.signal]),
    [launch.isPlainText ? "onLines" : "onLine"]: launch.read,
    // A CLI may close its tools as it is being ended, which would make stuck work look like a silent model.
    onOverdue(ending): void {
      overdue = cutOff(request, progress, ending);
    },
  }).finally(() => {
    clearInterval(watch);
    launch.close?.();
  });
  if (progress.verdict) return progress.verdict;
  if (result.ending === "unstartable") return unstartable(request, result.lastOutput);
  if (result.ending === "stopped") return { kind: "stopped" };
  if (overdue) return overdue;
  const other = result.exitCode && !progress.hasReplied && launch.instead?.(result.lastOutput);
  return other ? runLaunch(request, other, progress) : exited(request, launch, progress, result);
}

function exited({ agent }: AgentRequest, launch: Launch, progress: Progress, result: ProcessResult): Ending {
  const ending = launch.ending(result.exitCode, result.lastOutput) ?? progress.trouble;
  if (ending) return ending;
  const said = tail(progress.hasModel ? progress.complaints : result.lastOutput, 350);
  if (progress.hasModel && result.exitCode !== undefined) {
    return progress.unexplained({ title: agent.name }, because(`it ${describeEnding(result)}`, said));
  }
  return { kind: "failed", reason: because(`${agent.name} ${describeEnding(result)}`, said) };
}

function cutOff({ agent, timeoutMs }: AgentRequest, progress: Progress, ending: "timeout" | "idle"): Ending {
  if (progress.trouble) return progress.trouble;
  const waited = performance.now() - progress.movedAt;
  const isStalled = ending === "idle" || !progress.hasReplied || waited >= STALLED_MS;
  if (progress.hasModel && !progress.isInTool && isStalled) {
    return { kind: "outage", reason: `${agent.name} had no reply from its model for ${duration(waited)}` };
  }
  const limit = ending === "timeout" ? ` of ${duration(timeoutMs)}` : "";
  return { kind: "failed", reason: `${agent.name} ${describeEnding({ ending, exitCode: undefined })}${limit}` };
}
