// The ladder for work that starts a project, where the base has nothing that could give a baseline.

import { type JobContext, SetupFailed } from "../jobs/job.ts";
import { isFoldloopFile } from "../settings/own-files.ts";
import { git, nulSeparated } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { oneLine, tail } from "../system/text.ts";
import { runLadder } from "./job/kind.ts";
import { whyNotPassing } from "./runs.ts";
import type { Measurement } from "./verdict.ts";

/** Prose, pictures and dot files. */
const NOT_CODE = /(^|\/)\.|\.(md|markdown|txt|rst|pdf|png|jpe?g|svg)$|^(README|LICEN[CS]E|COPYING)/i;
const isProjectFile = (file: string): boolean => !NOT_CODE.test(file) && !isFoldloopFile(file);

export async function hasNoProject({ root }: Repository, commit: string): Promise<boolean> {
  const listed = nulSeparated(await git(root, ["ls-tree", "-z", "--name-only", commit]));
  // The top level usually settles it, which spares listing a large tree.
  if (listed.some((name) => /\w\.\w+$/.test(name) && isProjectFile(name))) return false;
  return !nulSeparated(await git(root, ["ls-tree", "-rz", "--name-only", commit])).some(isProjectFile);
}

export async function startsProject({ repository, mayStartProject }: JobContext, base: string): Promise<boolean> {
  return mayStartProject === true && hasNoProject(repository, base);
}

export function describeNoProject({ settings }: JobContext): string {
  const commands = [
    ...(settings.setup === undefined ? [] : [settings.setup]),
    ...settings.verify.map(({ run }) => run),
  ];
  const must =
    commands.length > 0
      ? ` In a fresh checkout of your work, these must pass: ${commands.map((line) => `\`${line}\``).join(", ")}.`
      : "";
  return `There is no project yet, and so no baseline: this task makes it, with a .gitignore for what its tools generate.${must}`;
}

/** With no baseline there are no old failures, so every rung must pass. It is fine if a runner finds no tests yet. */
export async function measureNewProject(context: JobContext, commit: string): Promise<Measurement> {
  const { verify } = context.settings;
  const sentences = ["The base has no project yet, so there is no baseline"];
  const measured = { sentences, reservations: [], proved: false, wantsTest: false };
  const refuse = (summary: string, details: string): Measurement => ({
    ...measured,
    refusal: { summary: oneLine(summary), details, repairable: true },
  });
  try {
    const readings = await runLadder(context, {
      commit,
      title: "with the change",
      steps: verify.map((rung) => ({ rung })),
    });
    for (const [index, reading] of readings.entries()) {
      const { name, run } = verify[index] ?? {};
      const fault = whyNotPassing(reading);
      if (fault && fault !== "runs no test")
        return refuse(`${name}: it ${fault}`, `$ ${run}\n\n${tail(reading.lastOutput, 3000)}`);
      sentences.push(`${name}: ${fault ? "no tests yet" : "green with the change"}`);
    }
  } catch (error) {
    if (!(error instanceof SetupFailed)) throw error;
    return refuse(`The new project cannot be set up: ${oneLine(error.message, 400)}`, error.message);
  }
  return { ...measured, refusal: undefined };
}
