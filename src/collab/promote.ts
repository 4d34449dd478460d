// Signing, and the one way into deliverables/.
import path from "node:path";
import { commandEnvironment } from "../agents/environment.ts";
import { masker } from "../agents/secrets.ts";
import type { Engine } from "../engine/engine.ts";
import { Stopped } from "../jobs/job.ts";
import { logOutput } from "../jobs/log.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import { type Lock, tryLock } from "../system/lock.ts";
import { describeEnding, runProcess, shell } from "../system/process.ts";
import { oneLine, plural, short, tail } from "../system/text.ts";
import { post, readChannel } from "./channel.ts";
import { checksIn } from "./checks.ts";
import { withCopy } from "./copy.ts";
import { isAmong, LOOP, SIGNED } from "./entries.ts";
import { contentOf, type Files, putFile, readFiles, under } from "./files.ts";
import type { Player } from "./home.ts";
import { afterVote, hasSigned, phaseOf, SIGNS, unheard } from "./standing.ts";
import { featureContext } from "./turn.ts";
import {
  homeOf,
  logEvent,
  readPage,
  recordOf,
  shown,
  updateRecord,
  type WorkspaceFeature,
  withWorkspaceLock,
} from "./workspace.ts";

/** One run or promotion of a feature at a time. */
export function lockFeature(feature: WorkspaceFeature): Lock {
  const lock = tryLock(`${feature.stateDir}.lock`);
  if (lock) return lock;
  throw new ExpectedError(
    `Another foldloop is working on ${shown(feature.dir)}.`,
    "`foldloop collab status` shows where it is.",
    EXIT.later,
  );
}

export function playerNamed(feature: WorkspaceFeature, typed: string): Player {
  const { players } = homeOf(feature.workspace);
  const player = players.find(({ name, seat }) => isAmong(typed, [name, seat]));
  if (player) return player;
  throw new ExpectedError(
    `"${oneLine(typed)}" is not on the roster.`,
    `It has ${players.map(({ name, seat }) => `${name} (${seat})`).join(", ")}.`,
  );
}

/** For an agent in its own terminal: signs what the phase is about, as it is now. With an objection, withdraws that. */
export function sign(feature: WorkspaceFeature, { seat, name, agent }: Player, objection: string | undefined): string {
  return withWorkspaceLock(feature.workspace, () => {
    const { length: read } = readChannel(feature);
    const content = contentOf(readFiles(feature.dir));
    const phase = phaseOf(recordOf(feature), content);
    const [folder, target] = [phase === "planning" ? "plan/" : "IR/", content[SIGNS[phase]]];
    if (target === undefined && objection === undefined)
      throw new ExpectedError(
        `${folder} is empty, so there is nothing to sign.`,
        `The phase is ${phase}.`,
        EXIT.refused,
      );
    updateRecord(feature, (record) => {
      record.turns += 1;
      record.stances[seat] = {
        ...afterVote(record.stances[seat], phase, content, objection === undefined),
        read,
        turn: record.turns,
        agent,
        objection,
      };
    });
    const said =
      objection === undefined
        ? { type: "scoreboard" as const, message: `${SIGNED} on ${short(target ?? "")}.` }
        : { type: "gap" as const, message: objection };
    post(feature, [{ from: name, to: ["all"], ref: folder, ...said }]);
    const event = `${name} ${objection === undefined ? "signed" : "did not sign"} ${folder}`;
    logEvent(feature, event);
    return event;
  });
}

export function checksOf({ dir }: WorkspaceFeature): string[] {
  const file = path.join(dir, "feature.md");
  return checksIn(readPage(file), shown(file));
}

/** Why the feature's check fails on these files. It runs in a copy, so it cannot change what was signed. */
async function checkFault(engine: Engine, feature: WorkspaceFeature, files: Files): Promise<string | undefined> {
  const { repository, settings, signal } = engine;
  const checks = checksOf(feature);
  if (checks.length === 0) return undefined;
  const context = featureContext(engine, feature);
  return withCopy(feature, files, async ({ cwd, scratch }) => {
    const outputFile = path.join(scratch, "check.out");
    const request = { cwd, env: commandEnvironment(repository, settings), timeoutMs: settings.limits.rungTimeout };
    for (const line of checks) {
      engine.emit({ type: "step", task: context.task, step: `checking: ${oneLine(line, 100)}` });
      // Without -e, only the last line of a block could fail.
      const result = await runProcess({ ...request, command: shell(`set -e; ${line}`), signal, outputFile });
      if (result.ending === "stopped") throw new Stopped();
      await logOutput(context, "check", line, outputFile, result.lastOutput, describeEnding(result));
      const fault = `The check (${line}) ${describeEnding(result)}. ${tail(result.lastOutput, 1200)}`;
      if (result.exitCode !== 0) return oneLine(masker(repository, settings)(fault));
    }
    return undefined;
  });
}

/** A file there that the loop did not put there is the person's, and is never replaced or removed. */
function deliver(feature: WorkspaceFeature, files: Files, work: string): number {
  const dir = path.join(feature.dir, "deliverables");
  const [wanted, there] = [under(files, "IR"), readFiles(dir)];
  const old = recordOf(feature).delivered?.files ?? [];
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
      `${shown(path.join(dir, inTheWay))} was not put there by foldloop, or has been edited since.`,
      "Nothing was delivered. Move it aside, then try again.",
      EXIT.refused,
    );
  const digests = [...wanted].map(([name, { digest }]): [string, string] => [name, digest]);
  // Recorded first, so that after a crash both versions are known as the loop's.
  updateRecord(feature, (record) => Object.assign(record, { delivered: { files: [...old, ...digests] } }));
  for (const name of there.keys()) if (isOwn(name) && !wanted.has(name)) putFile(dir, name, undefined);
  for (const [name, file] of wanted) putFile(dir, name, file);
  logEvent(feature, `delivered ${plural(wanted.size, "file")}, signed as ${short(work)}`);
  updateRecord(feature, (record) =>
    Object.assign(record, { delivered: { work, files: digests }, failed: undefined, run: undefined }),
  );
  return wanted.size;
}

/** For the person, since a check that was not recognised must not pass for one that ran. */
export function describeDelivery(feature: WorkspaceFeature, count: number): string {
  const checked =
    checksOf(feature).length > 0 ? "Its check passed." : "No check ran: feature.md has none under `## Check`.";
  return `${plural(count, "file")} delivered to ${shown(path.join(feature.dir, "deliverables"))}. ${checked}`;
}

export type Promotion = { delivered: number } | { refused: string };

/** Copies IR/ into deliverables/, only if all three have signed it as it is and its check passes. The caller holds the feature's lock. */
export async function promote(engine: Engine, feature: WorkspaceFeature): Promise<Promotion> {
  const { players } = homeOf(feature.workspace);
  const unsigned = (files: Files): string[] =>
    players.flatMap(({ seat, name }) => (hasSigned(recordOf(feature), seat, contentOf(files), "work") ? [] : name));
  readChannel(feature);
  const files = readFiles(feature.dir);
  const { work } = contentOf(files);
  if (work === undefined || unsigned(files).length > 0)
    return { refused: `IR/ as it is now has no sign-off from ${unsigned(files).join(", ")}.` };
  const why = await checkFault(engine, feature, files);
  return withWorkspaceLock(feature.workspace, () => {
    const [news] = unheard(recordOf(feature), players, readChannel(feature));
    const now = readFiles(feature.dir);
    if (contentOf(now).work !== work || unsigned(now).length > 0)
      return { refused: "The work or a sign-off changed while the check ran." };
    if (why === undefined && news)
      return { refused: `Those whom it is for have not signed since ${news.from} said: ${oneLine(news.message, 300)}` };
    if (why === undefined) return { delivered: deliver(feature, files, work) };
    if (recordOf(feature).failed?.work !== work) {
      post(feature, [
        {
          from: LOOP,
          to: players.flatMap(({ seat, name }) => (seat === "executor" ? name : [])),
          type: "gap",
          ref: "IR/",
          message: why,
        },
      ]);
      logEvent(feature, "the check failed");
    }
    updateRecord(feature, (record) => Object.assign(record, { failed: { work, why } }));
    return { refused: why };
  });
}
