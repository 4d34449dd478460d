import type { Footing, Ruling, Work } from "../board/progress.ts";
import type { Spend } from "../board/record.ts";
import { inertLine } from "../board/sections.ts";
import { oneLine, shellWord, short } from "../system/text.ts";
import { describeSpend } from "./spend.ts";

export interface ReceiptFacts extends Footing {
  id: string;
  verdict: Ruling["verdict"];
  proved: boolean;
  branch: string;
  work: Work;
  /** As `git diff --shortstat` says it. */
  size: string;
  measured: string[];
  reservations: string[];
  spend: Spend;
}

const MEANING: Record<Ruling["verdict"], string> = {
  proved: "**Proved.** A test fails without this change and passes with it, and nothing that was measured got worse.",
  unproved:
    "**Unproved.** Nothing that was measured got worse, but no test shows the change. Read the diff with that in mind.",
  reservations: "**Reservations.** Read these before you approve:",
};

const NEXT = "What to type next:";

/** Enough to see the kind of doubt; `foldloop logs` has the rest. */
const MAX_LISTED = 40;

function list(lines: readonly string[]): string {
  const more = lines.length > MAX_LISTED ? [`And ${lines.length - MAX_LISTED} more.`] : [];
  // A bullet's own first character could make a heading or a fence of it.
  const inert = (line: string): string => inertLine(oneLine(line)).replace(/^(#|```|~~~)/, "\\$1");
  return [...lines.slice(0, MAX_LISTED), ...more].map((line) => `- ${inert(line)}`).join("\n");
}

/** A command for the person to paste. */
export function commandFor(verb: string, id: string, rest = ""): string {
  return ["foldloop", verb, id.startsWith("-") && "--", shellWord(id), rest].filter(Boolean).join(" ");
}

export function writeReceipt(facts: ReceiptFacts): string {
  const { id, work, branch, base, builtOn, verdict } = facts;
  const notShown = [
    ...(facts.proved ? [] : ["No test was seen to fail without the change."]),
    ...(work.untestable && !facts.proved ? [`The writer says that there can be none: ${work.untestable}`] : []),
    "No UI check was run.",
  ];
  const prerequisites = builtOn.length > 0 ? `, which holds ${builtOn.map((other) => other.id).join(", ")}` : "";
  const change = [
    `Commit \`${short(work.commit)}\` on \`${branch}\`, measured against \`${short(base)}\`${prerequisites}: ${facts.size}.`,
    ...(work.summary ? [`In the writer's words: ${work.summary}`] : []),
    `Cost: ${describeSpend(facts.spend)}.`,
  ];
  const next = [
    `Read it: \`git diff ${short(base)} ${shellWord(branch)}\``,
    `Merge it: \`${commandFor("approve", id)}\``,
    `Send it back: \`${commandFor("reject", id, '"what to change"')}\``,
  ];
  return [
    [MEANING[verdict], list(facts.reservations)].filter(Boolean).join("\n"),
    ...(facts.measured.length > 0 ? [`What was measured:\n${list(facts.measured)}`] : []),
    `What was not shown:\n${list(notShown)}`,
    `The change:\n${list(change)}`,
    `${NEXT}\n${list(next)}`,
  ].join("\n\n");
}

/** The receipt as it should stand in the file: one that has lapsed must not be read as green. */
export function shownReceipt(id: string, { receipt }: Ruling, lapsed: string | undefined): string {
  if (!lapsed) return receipt;
  const again = `\`${commandFor("move", id, "2")}\` puts it through the gates again`;
  return `**Unverified.** The receipt below has lapsed: ${inertLine(oneLine(lapsed))}. ${inertLine(again)}.\n\n${receipt}`;
}

export function mergedReceipt({ receipt }: Ruling, commit: string): string {
  return `${receipt.slice(0, receipt.lastIndexOf(`\n${NEXT}`))}\nMerged: the base holds it as of \`${short(commit)}\`.`;
}
