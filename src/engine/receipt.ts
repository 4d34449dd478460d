// A receipt is stored as sections, and written out for the task's file, a pull request or the web board.

import type { Spend, TaskRecord } from "../board/record.ts";
import type { ReceiptSection, Shot, TaskBase, VerdictRecord, Work } from "../board/run.ts";
import { inertLine, linkTo } from "../board/sections.ts";
import { oneLine, shellWord, short } from "../system/text.ts";
import { describeSpend } from "./calls/spend.ts";
import type { Evidence, WriterField } from "./feature.ts";

export interface ReceiptFacts extends TaskBase, Evidence {
  branch: string;
  work: Work;
  /** As `git diff --shortstat` says it. */
  size: string;
  spend: Spend;
  fields: WriterField[];
}

/** Enough to see the kind of doubt. `foldloop logs` has the rest. */
const MAX_LISTED = 40;

/** A bullet's own first character could make a heading or a fence of it. */
const inertBullet = (line: string): string => inertLine(line).replace(/^(#|```|~~~)/, "\\$1");

export function receiptSection(heading: string, lines: readonly string[], inert = inertBullet): ReceiptSection {
  const more = lines.length > MAX_LISTED ? [`And ${lines.length - MAX_LISTED} more.`] : [];
  return { heading, lines: [...lines.slice(0, MAX_LISTED), ...more].map((line) => inert(oneLine(line, 2400))) };
}

export function sectionMarkdown({ heading, lines }: ReceiptSection): string {
  return [heading, ...lines.map((line) => `- ${line}`)].join("\n");
}

const UNPROVED = {
  kept: "**Kept.** The old tests pass unchanged, and they notice when the changed lines are broken.",
  unpinned:
    "**Unproved.** A test fails without this change, but the tests were not seen to notice faults in it. Read the diff with that in mind.",
  exempt: "**Unproved.** Nothing that was measured got worse, and a task of this kind needs no test to prove it.",
  untested:
    "**Unproved.** Nothing that was measured got worse, but no test shows the change. Read the diff with that in mind.",
};

export function meaning({
  provedBy,
  unprovedAs,
  reservations,
}: Pick<Evidence, "provedBy" | "unprovedAs" | "reservations">): string {
  if (reservations.length > 0) return "**Reservations.** Read these before you approve:";
  return provedBy
    ? `**Proved.** ${provedBy} fails without this change and passes with it, and nothing that was measured got worse.`
    : UNPROVED[unprovedAs ?? "untested"];
}

/** Outside text as code, which nothing inside it can end. */
function codeSpan(text: string): string {
  const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``;
}

/** A command for the person to paste. */
export function commandFor(verb: string, id: string, rest = ""): string {
  return ["foldloop", verb, id.startsWith("-") && "--", shellWord(id), rest].filter(Boolean).join(" ");
}

export function makeReceipt(facts: ReceiptFacts): ReceiptSection[] {
  const { work, branch, base, builtOn, fields } = facts;
  const givenFor = ({ name }: WriterField): string[] => [work.fields?.[name] ?? []].flat();
  const missing = fields.flatMap((field) => (givenFor(field).length > 0 ? [] : field.missing));
  const prerequisites = builtOn.length > 0 ? `, which holds ${builtOn.map((other) => other.id).join(", ")}` : "";
  const body = [
    receiptSection("What was measured:", facts.measured),
    {
      ...receiptSection("What the running app showed, in the loop's own screenshots:", []),
      hasShots: facts.shots.length > 0,
    },
    receiptSection("What was not shown:", [...facts.notShown, ...missing]),
    ...fields.map((field) => receiptSection(field.heading, givenFor(field).map(codeSpan))),
    receiptSection("The change:", [
      `Commit \`${short(work.commit)}\` on \`${branch}\`, measured against \`${short(base)}\`${prerequisites}: ${facts.size}.`,
      ...(work.summary ? [`In the writer's words: ${work.summary}`] : []),
      `Cost: ${describeSpend(facts.spend)}.`,
    ]),
  ];
  return [
    receiptSection(meaning(facts), facts.reservations),
    ...body.filter((one) => one.lines.length > 0 || one.hasShots),
  ];
}

/** With an id, each screenshot gets links, which work from any of the nine folders. */
function describeShot({ claim, after, before }: Shot, id: string | undefined): string {
  const link = (label: string, file: string): string => `[${label}](${linkTo(`../evidence/${id}/${file}`)})`;
  const links = [before && link("before", before), link("after", after)].filter(Boolean).join(", ");
  return `${claim.replace(/[[\]]/g, "\\$&")}${id === undefined ? "" : ` (${links})`}`;
}

/** With no id, it is for readers on another machine, who do not have the board's pictures. */
export function receiptMarkdown({ receipt, shots = [] }: VerdictRecord, id?: string): string {
  const pictures = shots.map((shot) => describeShot(shot, id));
  return receipt.map((one) => sectionMarkdown(one.hasShots ? receiptSection(one.heading, pictures) : one)).join("\n\n");
}

/** The receipt of unmerged work, for its file. One that has lapsed must not be read as green. */
export function shownReceipt({ id, branch, rejected }: TaskRecord, verdict: VerdictRecord, lapsed?: string): string {
  const next = receiptSection("What to type next:", [
    `Read it: \`git diff ${short(verdict.base)} ${shellWord(branch?.name ?? short(verdict.commit))}\``,
    ...(rejected ? [`Read what changed since you sent it back: \`${commandFor("diff", id)}\``] : []),
    `Approve it: \`${commandFor("approve", id)}\``,
    `Send it back: \`${commandFor("reject", id, '"what to change"')}\``,
  ]);
  const receipt = `${receiptMarkdown(verdict, id)}\n\n${sectionMarkdown(next)}`;
  if (!lapsed) return receipt;
  const again = `\`${commandFor("move", id, "2")}\` puts it through the gates again`;
  return `**Unverified.** The receipt below has lapsed: ${inertLine(oneLine(lapsed))}. ${inertLine(again)}.\n\n${receipt}`;
}

export function mergedReceipt(id: string, verdict: VerdictRecord, commit: string, stands: boolean): string {
  const caveat = stands ? "" : "**Unverified.** What was merged is not the commit that the receipt below is for.\n\n";
  return `${caveat}${receiptMarkdown(verdict, id)}\n\nMerged: the base holds it as of \`${short(commit)}\`.`;
}
