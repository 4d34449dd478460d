// The ladder for a vision's first work, where the base has no project that could give a baseline.

import { type JobContext, SetupFailed } from "../jobs/job.ts";
import { git, nulSeparated } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { oneLine, tail } from "../system/text.ts";
import { runLadder } from "../workers/dispatch.ts";
import { whyNotPassing } from "./runs.ts";
import type { Measurement } from "./verdict.ts";

/** What a repository has before it has a project: words, pictures, dot files, and foldloop's own. */
const NO_PROJECT =
  /(^|\/)\.|\.(md|markdown|txt|rst|pdf|png|jpe?g|svg)$|^(README|LICEN[CS]E|COPYING|vision(\.\w+)?\.json$|foldloop[\w.]*\.yaml$)/i;

export async function hasNoProject({ root }: Repository, commit: string): Promise<boolean> {
  const listed = nulSeparated(await git(root, ["ls-tree", "-z", "--name-only", commit]));
  // Most trees show at their top that they have one.
  if (listed.some((name) => /\w\.\w+$/.test(name) && !NO_PROJECT.test(name))) return false;
  return nulSeparated(await git(root, ["ls-tree", "-rz", "--name-only", commit])).every((file) =>
    NO_PROJECT.test(file),
  );
}

export async function startsProject(
  { repository, mayStartProject: mayFound }: JobContext,
  base: string,
): Promise<boolean> {
  return mayFound === true && hasNoProject(repository, base);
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

/** With no old failures to excuse, every rung must pass. A runner may find no tests yet. */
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
