import type { Spend } from "../board/record.ts";
import type { Shot, TaskBase, VerdictRecord, Work } from "../board/run.ts";
import { inertLine, linkTo } from "../board/sections.ts";
import { oneLine, shellWord, short } from "../system/text.ts";
import { describeSpend } from "./calls/spend.ts";

export interface ReceiptFacts extends TaskBase {
  id: string;
  verdict: VerdictRecord["verdict"];
  provedBy: "test" | "check" | undefined;
  branch: string;
  work: Work;
  /** As `git diff --shortstat` says it. */
  size: string;
  measured: string[];
  reservations: string[];
  notShown: string[];
  shots: Shot[];
  spend: Spend;
}

export const NO_CHECK = "No UI check was run.";

function meaning({ verdict, provedBy }: ReceiptFacts): string {
  if (verdict === "reservations") return "**Reservations.** Read these before you approve:";
  if (verdict === "unproved") {
    return "**Unproved.** Nothing that was measured got worse, but no test shows the change. Read the diff with that in mind.";
  }
  const proof = provedBy === "test" ? "A test" : "The UI check";
  return `**Proved.** ${proof} fails without this change and passes with it, and nothing that was measured got worse.`;
}

/** The link works from any of the nine folders. */
function describeShot(id: string, { claim, after, before }: Shot): string {
  const link = (label: string, file: string): string => `[${label}](${linkTo(`../evidence/${id}/${file}`)})`;
  return `${claim.replace(/[[\]]/g, "\\$&")} (${[before && link("before", before), link("after", after)].filter(Boolean).join(", ")})`;
}

const NEXT = "What to type next:";

/** Enough to see the kind of doubt; `foldloop logs` has the rest. */
const MAX_LISTED = 40;

function list(lines: readonly string[]): string {
  const more = lines.length > MAX_LISTED ? [`And ${lines.length - MAX_LISTED} more.`] : [];
  // A bullet's own first character could make a heading or a fence of it.
  const inert = (line: string): string => inertLine(oneLine(line, 2400)).replace(/^(#|```|~~~)/, "\\$1");
  return [...lines.slice(0, MAX_LISTED), ...more].map((line) => `- ${inert(line)}`).join("\n");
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

export function writeReceipt(facts: ReceiptFacts): string {
  const { id, work, branch, base, builtOn, shots } = facts;
  const isTested = facts.provedBy === "test";
  const notShown = [
    ...(isTested ? [] : ["No test was seen to fail without the change."]),
    ...(work.untestable && !isTested ? [`The writer says that there can be none: ${work.untestable}`] : []),
    ...facts.notShown,
  ];
  const prerequisites = builtOn.length > 0 ? `, which holds ${builtOn.map((other) => other.id).join(", ")}` : "";
  const change = [
    `Commit \`${short(work.commit)}\` on \`${branch}\`, measured against \`${short(base)}\`${prerequisites}: ${facts.size}.`,
    ...(work.summary ? [`In the writer's words: ${work.summary}`] : []),
    `Cost: ${describeSpend(facts.spend)}.`,
  ];
  const next = [
    `Read it: \`git diff ${short(base)} ${shellWord(branch)}\``,
    `Approve it: \`${commandFor("approve", id)}\``,
    `Send it back: \`${commandFor("reject", id, '"what to change"')}\``,
  ];
  return [
    [meaning(facts), list(facts.reservations)].filter(Boolean).join("\n"),
    ...(facts.measured.length > 0 ? [`What was measured:\n${list(facts.measured)}`] : []),
    ...(shots.length > 0
      ? [
          `What the running app showed, in the loop's own screenshots:\n${list(shots.map((shot) => describeShot(id, shot)))}`,
        ]
      : []),
    ...(notShown.length > 0 ? [`What was not shown:\n${list(notShown)}`] : []),
    ...(work.probe ? [`Its live probe, which runs against production:\n${list([codeSpan(work.probe)])}`] : []),
    `The change:\n${list(change)}`,
    `${NEXT}\n${list(next)}`,
  ].join("\n\n");
}

/** The receipt as it should stand in the file: one that has lapsed must not be read as green. */
export function shownReceipt(id: string, { receipt }: VerdictRecord, lapsed: string | undefined): string {
  if (!lapsed) return receipt;
  const again = `\`${commandFor("move", id, "2")}\` puts it through the gates again`;
  return `**Unverified.** The receipt below has lapsed: ${inertLine(oneLine(lapsed))}. ${inertLine(again)}.\n\n${receipt}`;
}

function withoutCommands(receipt: string): string {
  return receipt.slice(0, receipt.lastIndexOf(`\n${NEXT}`));
}

/** For readers on another machine, who have neither the board nor its pictures. */
export function portableReceipt({ receipt }: VerdictRecord): string {
  return withoutCommands(receipt)
    .replace(/ \((\[(before|after)\]\(\.\.\/evidence\/[^\s)]+\)(, )?)+\)$/gm, "")
    .trim();
}

export function mergedReceipt({ receipt }: VerdictRecord, commit: string, stands: boolean): string {
  const caveat = stands ? "" : "**Unverified.** What was merged is not the commit that the receipt below is for.\n\n";
  return `${caveat}${withoutCommands(receipt)}\nMerged: the base holds it as of \`${short(commit)}\`.`;
}

export function landedReceipt({ receipt }: VerdictRecord, branch: string, commit: string): string {
  return `${withoutCommands(receipt)}\nLanded on \`${branch}\` as \`${short(commit)}\`. \`foldloop vision status\` shows its scenarios.`;
}

/** With no ruling, what was merged had no verdict. */
export function liveReceipt(ruling: VerdictRecord | undefined, merged: string, seen: readonly string[]): string {
  const opening = ruling
    ? mergedReceipt(ruling, merged, true)
    : `**Unverified.** It was merged in \`${short(merged)}\` without a standing verdict.`;
  return `${opening}\n\nWhat production showed:\n${list(seen)}`;
}
