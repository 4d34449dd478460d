// What the loop tells an issue.

import type { OwnIssue } from "../board/pulls.ts";
import type { TaskRecord } from "../board/record.ts";
import type { Strike } from "../board/run.ts";
import { inertLine } from "../board/sections.ts";
import type { Task } from "../board/task.ts";
import { update } from "../engine/engine.ts";
import { clip, fenced, oneLine, plural } from "../system/text.ts";
import { BLOCKED_LABEL } from "./issue-text.ts";
import { publicText } from "./publishing.ts";
import { markOf } from "./pull-text.ts";
import type { ForgeContext } from "./team.ts";

/** The issue is asked first, so that a crash between the comment and its record never makes a second. */
export async function commentOnce(
  { engine, forge }: ForgeContext,
  number: number,
  name: string,
  text: string,
): Promise<void> {
  const mark = markOf(name);
  if ((await forge.issueComments(number)).some(({ body }) => body.startsWith(mark))) return;
  await forge.comment(number, `${mark}\n${await publicText(engine, text)}`);
}

function noteOnIssue({ engine }: ForgeContext, key: string, noted: Partial<OwnIssue>): void {
  update(engine, key, ({ issue }) => void Object.assign(issue ?? {}, noted));
}

/** An agent's words must not call anyone: an `@` is kept from being a mention. */
export const quietLine = (text: string): string => inertLine(oneLine(text)).replace(/(?<![\w`])@(?=\w)/g, "@\u200B");

export function describeStrikes(strikes: readonly Strike[]): string {
  const attempts = strikes.map(({ summary, details, hypothesis }, index) =>
    [
      `**Attempt ${index + 1}.** ${quietLine(summary)}`,
      details.trim() && fenced(clip(details.trim(), 3000)),
      `Hypothesis: ${quietLine(hypothesis)}`,
    ]
      .filter(Boolean)
      .join("\n\n"),
  );
  return [
    `foldloop has stopped work on this issue after ${plural(strikes.length, "failed attempt")}.`,
    ...attempts,
    `It is not tried again by itself. Add what you know in a comment, then take the label \`${BLOCKED_LABEL}\` off.`,
  ].join("\n\n");
}

async function report(
  team: ForgeContext,
  { key, folder, blocked, progress, live }: TaskRecord,
  own: OwnIssue,
): Promise<void> {
  const isStruckOut = folder === "7-blocked" && blocked?.cause === "gate" && progress?.mode === "write";
  if (isStruckOut && own.reported !== progress.id) {
    // The label first, since a locked issue refuses the comment.
    await team.forge.addLabel(own.number, BLOCKED_LABEL);
    await commentOnce(team, own.number, `${key} ${progress.id}`, describeStrikes(progress.strikes));
    noteOnIssue(team, key, { reported: progress.id, isMarked: true });
  }
  if (own.isMarked && folder < "7") {
    await team.forge.removeLabel(own.number, BLOCKED_LABEL);
    noteOnIssue(team, key, { isMarked: undefined });
  }
  if (live && folder === "6-complete" && !own.isClosed) {
    const seen = live.sentences.map((sentence) => `- ${quietLine(sentence)}`).join("\n");
    await commentOnce(team, own.number, `${key} live`, `foldloop has shipped this in ${live.commit}.\n\n${seen}`);
    await team.forge.closeIssue(own.number);
    noteOnIssue(team, key, { isClosed: true });
  }
}

/** An issue has the label for blocked work, and one comment that says why, for as long as its task is struck out. It is closed once its work is live. */
export async function reportOnIssue(team: ForgeContext, { record, folder, held }: Task): Promise<void> {
  if (record?.issue && !held && record.folder === folder && !record.issue.isWithdrawn)
    await report(team, record, record.issue);
}
