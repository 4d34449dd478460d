// The words of a batch's pull request and of its squashed commit. None of them closes an issue.

import { titleOf } from "../../board/task.ts";
import type { Approved } from "../../engine/approval/approved.ts";
import { withoutClosingWords } from "../../forge/closing-words.ts";
import type { Pull } from "../../forge/forge.ts";
import { BODY_ROOM, describeTask, quietLine } from "../../pulls/pull-text.ts";
import { kindOf, pullTitle, usesConventionalCommits } from "../../pulls/pull-title.ts";
import { git, nulSeparated } from "../../system/git.ts";
import type { Repository } from "../../system/repository.ts";
import { oneLine, plural } from "../../system/text.ts";
import { describeServices } from "./services.ts";
import type { Service } from "./settings.ts";
import type { Batch } from "./shipping.ts";

function named({ task }: Approved): string {
  const { issue } = task.record;
  return `${oneLine(titleOf(task), 200)}${issue ? ` (Refs #${issue.number})` : ""}`;
}

/** The title is made from the subjects of the commits, of which there is one for each member. */
export async function batchTitle(
  repository: Repository,
  { base = "", head = "" }: Batch,
  members: readonly Approved[],
): Promise<string> {
  const log = ["log", "-z", "--reverse", "--no-show-signature", "--format=%B", `${base}..${head}`];
  const messages = nulSeparated(await git(repository.root, log));
  const changes = members.map(({ task }, index) => ({ message: messages[index] ?? titleOf(task), kind: kindOf(task) }));
  return withoutClosingWords(pullTitle(changes, await usesConventionalCommits(repository, base)));
}

/** Uses the title as it is now, since a person may have corrected it for a check. */
export function squashSubject({ title, number }: Pull): string {
  return `${withoutClosingWords(oneLine(title, 240))} (#${number})`;
}

export function batchMessage(members: readonly Approved[]): string {
  return withoutClosingWords(members.map((member) => `- ${named(member)}`).join("\n"));
}

export function batchBody(
  { number, subsystem, verified }: Batch,
  members: readonly Approved[],
  services: readonly Service[],
): string {
  const room = Math.floor((BODY_ROOM - 6000) / members.length) - 300;
  const blocks = [
    `This is batch ${number}${subsystem && ` (${quietLine(subsystem)})`}, in which foldloop ships ${plural(members.length, "task")}. After the merge it deploys ${describeServices(services)}, and an issue is closed only once its work is verified live.`,
    "## The combined branch, from cold caches",
    (verified?.sentences ?? [])
      .slice(0, 16)
      .map((sentence) => `- ${quietLine(oneLine(sentence, 300))}`)
      .join("\n"),
    ...members.flatMap((member) => [
      `## ${quietLine(named(member))}`,
      describeTask(member.task, member.verdict, room, "###"),
    ]),
  ];
  return withoutClosingWords(blocks.join("\n\n"));
}
