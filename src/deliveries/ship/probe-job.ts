// Checks of a running system. Each returns what is wrong, as the rest of a sentence, or undefined.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { masker } from "../../agents/secrets.ts";
import { findBrowser, noBrowser } from "../../app/browser.ts";
import { runBrowser } from "../../app/run-browser.ts";
import { runFenced } from "../../fence/run.ts";
import { fencesCode, slotFence, toolCaches } from "../../jobs/fence.ts";
import { type JobContext, Stopped } from "../../jobs/job.ts";
import { logOutput, openLog } from "../../jobs/log.ts";
import { requireIntact, withSlot } from "../../jobs/pool.ts";
import { prepare, slotEnvironment } from "../../jobs/prepare.ts";
import { messageOf } from "../../system/errors.ts";
import { describeEnding, type Environment, shell } from "../../system/process.ts";
import { duration, tail } from "../../system/text.ts";

/** This machine cannot make the check, so nothing is known about the thing that was to be checked. */
export class Inconclusive extends Error {}

const POLL_MS = 500;
/** A bad release stays live for as long as a probe hangs. */
const PROBE_MS = 5 * 60_000;

export async function healthFault(context: JobContext, url: string): Promise<string | undefined> {
  const { healthTimeout } = context.settings.ship;
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(healthTimeout)]);
  let fault: string | undefined = "did not answer";
  while (fault && !signal.aborted) {
    try {
      // A redirect may lead to a sign-in page, which answers 200 whatever the service does.
      const reply = await fetch(url, { signal, redirect: "manual" });
      await reply.body?.cancel();
      fault = reply.ok ? undefined : `answered with status ${reply.status}`;
    } catch (error) {
      if (!signal.aborted) fault = `did not answer (${messageOf((error as Error).cause ?? error)})`;
    }
    if (fault) await sleep(POLL_MS);
  }
  if (context.signal.aborted) throw new Stopped();
  openLog(context, "health").write(`GET ${url}\n[${fault ?? "answered"}]`);
  return fault && `${fault} for ${duration(healthTimeout)}`;
}

interface ProbeJob {
  title: string;
  line: string;
  commit: string;
  variables: Environment;
  /** An agent wrote it, so it gets none of the person's variables but those in `ship.probeEnv`. */
  isAgentWritten?: boolean;
}

const NEEDED =
  /^(PATH|LANG|LC_\w+|TZ|TMPDIR|(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR))$/;

/** It may throw `SetupFailed` or `Inconclusive`. */
export function probeFault(context: JobContext, job: ProbeJob): Promise<string | undefined> {
  const { repository, settings, signal } = context;
  return withSlot(repository, "ladder", job.isAgentWritten === true && fencesCode(context), async (slot) => {
    await prepare(context, slot, job.commit);
    context.emit({ type: "action", task: context.task, action: `${job.title}: ${job.line}` });
    const passed = Object.entries(process.env).filter(
      ([name]) => NEEDED.test(name) || settings.ship.probeEnv.includes(name),
    );
    const env = job.isAgentWritten
      ? { HOME: toolCaches(slot), ...Object.fromEntries(passed) }
      : slotEnvironment(context, slot);
    // An agent's probe has only the variables that it was given, so none is taken away.
    const fence = slotFence(context, slot);
    fs.mkdirSync(toolCaches(slot), { recursive: true });
    const outputFile = path.join(slot.scratch, "probe.out");
    const result = await runFenced(fence && { ...fence, isSecret: () => false }, {
      command: shell(job.line),
      cwd: slot.worktree.path,
      env: { ...env, ...job.variables },
      timeoutMs: Math.min(PROBE_MS, settings.limits.rungTimeout),
      signal,
      outputFile,
    });
    if (result.ending === "stopped") throw new Stopped();
    requireIntact(slot);
    await logOutput(context, job.title, job.line, outputFile, result.lastOutput, describeEnding(result));
    const denial = result.exitCode ? result.denial(`The ${job.title}`) : undefined;
    if (denial) throw new Inconclusive(`${denial.message} ${denial.next}`);
    const said = tail(masker(repository, settings)(result.lastOutput), 400);
    return result.exitCode === 0 ? undefined : `${describeEnding(result)}${said && `: ${said}`}`;
  });
}

export function requireBrowser({ repository, settings }: JobContext): string {
  const browser = findBrowser(settings.app?.browser, repository.root);
  if (browser) return browser;
  throw new Inconclusive(`The mount check needs a browser, and ${noBrowser(settings.app?.browser)}.`);
}

export async function mountFault(context: JobContext, url: string, selector: string): Promise<string | undefined> {
  const browser = requireBrowser(context);
  context.emit({ type: "action", task: context.task, action: `opening ${url} in a browser` });
  const mount = { selector, timeoutMs: context.settings.ship.healthTimeout };
  const { ending, said, thrown } = await runBrowser(context, { app: {}, browser, url, mount });
  if (ending === "no-browser") throw new Inconclusive(`The browser (${browser}) did not start: ${said}`);
  // A page that hangs or crashes its tab has not mounted.
  return ending === "finished" ? thrown?.message : `could not be looked at: ${said}`;
}
