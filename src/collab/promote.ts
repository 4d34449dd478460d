// The only way into deliverables/: all three have signed the work, and its check passes.

import path from "node:path";
import { commandEnvironment } from "../agents/environment.ts";
import { masker } from "../agents/secrets.ts";
import type { Engine } from "../engine/engine.ts";
import { runFenced } from "../fence/run.ts";
import { fenceAround } from "../jobs/fence.ts";
import { Stopped } from "../jobs/job.ts";
import { logOutput } from "../jobs/log.ts";
import { fencesAgent, findAgent } from "../settings/roles.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import { describeEnding, shell } from "../system/process.ts";
import { oneLine, plural, short, tail } from "../system/text.ts";
import { post } from "./channel.ts";
import { checksOf } from "./checks.ts";
import { featureContext, withCopy } from "./copy.ts";
import { LOOP_NAME } from "./entries.ts";
import { type FileSet, putFile, readFiles, under } from "./files.ts";
import { readFeatureRecord, updateFeatureRecord } from "./record.ts";
import { readFeatureState } from "./state.ts";
import { allSigned, blockingEntry, hasSigned } from "./voting.ts";
import { displayPath, logEvent, settingsOf, type WorkspaceFeature, withWorkspaceLock } from "./workspace.ts";

/** Runs the feature's check on these files, and returns why it failed, if it did. */
async function runChecks(engine: Engine, feature: WorkspaceFeature, files: FileSet): Promise<string | undefined> {
  const { repository, settings, signal } = engine;
  const checks = checksOf(feature);
  if (checks.length === 0) return undefined;
  const context = featureContext(engine, feature);
  const agents = settingsOf(feature.workspace).members.flatMap(({ agent }) => findAgent(settings, agent) ?? []);
  const isFenced = agents.some((agent) => fencesAgent(settings, agent));
  return withCopy(feature, files, async ({ cwd, scratch }) => {
    const outputFile = path.join(scratch, "check.out");
    const request = { cwd, env: commandEnvironment(repository, settings), timeoutMs: settings.limits.rungTimeout };
    const fence = isFenced ? { ...fenceAround(context, { cwd, scratch }, "ladder"), mayGoOffline: true } : undefined;
    for (const line of checks) {
      engine.emit({ type: "step", task: context.task, step: `checking: ${oneLine(line, 100)}` });
      // Without -e, only the last line of a block could fail.
      const result = await runFenced(fence, { ...request, command: shell(`set -e; ${line}`), signal, outputFile });
      if (result.ending === "stopped") throw new Stopped();
      await logOutput(context, "check", line, outputFile, result.lastOutput, describeEnding(result));
      const denial = result.exitCode ? result.denial("The check") : undefined;
      if (denial) throw denial;
      const failure = `The check (${line}) ${describeEnding(result)}. ${tail(result.lastOutput, 1200)}`;
      if (result.exitCode !== 0) return oneLine(masker(repository, settings)(failure));
    }
    return undefined;
  });
}

/** Copies IR/ into deliverables/. A file that the loop did not put there is the person's, and is never touched. */
function deliver(feature: WorkspaceFeature, files: FileSet, work: string): number {
  const dir = path.join(feature.dir, "deliverables");
  const [wanted, there] = [under(files, "IR"), readFiles(dir)];
  const old = readFeatureRecord(feature).delivered?.files ?? [];
  const isOwn = (name: string): boolean =>
    old.some(([own, digest]) => own === name && digest === there.get(name)?.digest);
  const overlaps = (name: string): boolean =>
    [...wanted].some(([other, { digest }]) =>
      other === name
        ? digest !== there.get(name)?.digest
        : other.startsWith(`${name}/`) || name.startsWith(`${other}/`),
    );
  const inTheWay = [...there.keys()].find((name) => !isOwn(name) && overlaps(name));
  if (inTheWay)
    throw new ExpectedError(
      `${displayPath(path.join(dir, inTheWay))} was not put there by foldloop, or has been edited since.`,
      "Nothing was delivered. Move it aside, then try again.",
      EXIT.refused,
    );
  const digests = [...wanted].map(([name, { digest }]): [string, string] => [name, digest]);
  // Record first, so that after a crash both the old and the new files are known as the loop's.
  updateFeatureRecord(feature, { delivered: { files: [...old, ...digests] } });
  for (const name of there.keys()) if (isOwn(name) && !wanted.has(name)) putFile(dir, name, undefined);
  for (const [name, file] of wanted) putFile(dir, name, file);
  logEvent(feature, `delivered ${plural(wanted.size, "file")}, signed as ${short(work)}`);
  updateFeatureRecord(feature, { delivered: { work, files: digests }, failed: undefined, run: undefined });
  return wanted.size;
}

/** Says whether a check ran, because one that was not recognised must not be taken for one that passed. */
export function describeDelivery(feature: WorkspaceFeature, count: number): string {
  const checked =
    checksOf(feature).length > 0 ? "Its check passed." : "No check ran: feature.md has none under `## Check`.";
  return `${plural(count, "file")} delivered to ${displayPath(path.join(feature.dir, "deliverables"))}. ${checked}`;
}

export type Promotion = { delivered: number } | { refused: string };

/** The caller holds the feature's lock. */
export async function promote(engine: Engine, feature: WorkspaceFeature): Promise<Promotion> {
  const signed = readFeatureState(feature);
  const { work } = signed.content;
  const missing = signed.members.filter(({ role }) => !hasSigned(signed, role, "work")).map(({ name }) => name);
  if (work === undefined || missing.length > 0)
    return { refused: `IR/ as it is now has no sign-off from ${missing.join(", ")}.` };
  const why = await runChecks(engine, feature, signed.files);
  return withWorkspaceLock(feature.workspace, () => {
    const now = readFeatureState(feature);
    if (now.content.work !== work || !allSigned(now, "work"))
      return { refused: "The work or a sign-off changed while the check ran." };
    if (why === undefined) {
      const unread = blockingEntry(now);
      if (!unread) return { delivered: deliver(feature, signed.files, work) };
      return {
        refused: `The agents have not signed since ${unread.from} wrote to them: ${oneLine(unread.message, 300)}`,
      };
    }
    if (now.record.failed?.work !== work) {
      const to = now.members.filter(({ role }) => role === "executor").map(({ name }) => name);
      post(feature, [{ from: LOOP_NAME, to, type: "gap", ref: "IR/", message: why }]);
      logEvent(feature, "the check failed");
    }
    updateFeatureRecord(feature, { failed: { work, why } });
    return { refused: why };
  });
}
