// The words of a batch's pull request and of its squashed commit. None of them closes an issue.
import type { Batch } from "../board/shipping.ts";
import { titleOf } from "../board/task.ts";
import { withoutClosingWords } from "../forge/closing-words.ts";
import type { Service } from "../settings/schema.ts";
import type { Approved } from "../stages/send-back.ts";
import { oneLine, plural } from "../system/text.ts";
import { quietLine } from "../team/issue-reports.ts";
import { BODY_ROOM, describeTask } from "../team/pull-text.ts";
import { describeServices } from "./services.ts";

function named({ task }: Approved): string {
  const { issue } = task.record;
  return `${oneLine(titleOf(task), 200)}${issue ? ` (Refs #${issue.number})` : ""}`;
}

export function batchTitle({ number, subsystem }: Batch, members: readonly Approved[]): string {
  const titles = members.map(({ task }) => titleOf(task)).join("; ");
  return withoutClosingWords(oneLine(`Batch ${number}${subsystem && ` (${subsystem})`}: ${titles}`, 200));
}

export function batchMessage(members: readonly Approved[]): string {
  return withoutClosingWords(members.map((member) => `- ${named(member)}`).join("\n"));
}

export function batchBody({ verified }: Batch, members: readonly Approved[], services: readonly Service[]): string {
  const room = Math.floor((BODY_ROOM - 6000) / members.length) - 300;
  const blocks = [
    `foldloop ships ${plural(members.length, "task")} with this. After the merge it deploys ${describeServices(services)}, and an issue is closed only once its work is verified live.`,
    "## The combined branch, from cold caches",
    (verified?.sentences ?? [])
      .slice(0, 16)
      .map((sentence) => `- ${quietLine(oneLine(sentence, 300))}`)
      .join("\n"),
    ...members.flatMap((member) => [
      `## ${quietLine(named(member))}`,
      describeTask(member.task, member.ruling, room, "###"),
    ]),
  ];
  return withoutClosingWords(blocks.join("\n\n"));
}
