import { meaning, receiptSection, sectionMarkdown } from "../../../engine/receipt.ts";
import { clip, fenced, plural, short } from "../../../system/text.ts";
import { annotationsOf, summaryOf, type VerifiedChange } from "./summary.ts";

/** What could open a link, a tag, emphasis, a formula or a table, and what GitHub would link by itself. */
const MARKUP = /[\\`*~[\]<&$|]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\./giu;

/** A line that shows as it is written, but for its code spans. A stranger may have named the tests and files in it. */
function literal(line: string): string {
  const plain = (prose: string): string => prose.replace(MARKUP, "\\$&").replace(/(?<!\w)@(?=\w)/g, "@\u200B");
  return line
    .split(/((?<!`)`[^`]+`(?!`))/)
    .map((piece, index) => (index % 2 === 1 ? piece : plain(piece)))
    .join("")
    .replace(/^[#>+-]|(?<=^\d+)[.)]/, "\\$&");
}

const list = (heading: string, lines: readonly string[]): string =>
  sectionMarkdown(receiptSection(heading, lines, literal));

/** The receipt, for a job summary or a comment. */
export function markdownReceipt(change: VerifiedChange): string {
  const { refusal, reservations, sentences, proved, survivors, commit, base, paths } = change;
  const { verdict, kept } = summaryOf(change);
  const provedBy = proved ? "A test" : undefined;
  const unprovedAs = kept ? "kept" : survivors && "unpinned";
  const opening = refusal
    ? list("**Failed.** The change did not pass the checks:", [refusal.summary, ...reservations])
    : list(meaning({ provedBy, unprovedAs, reservations }), reservations);
  const unpinned = annotationsOf(change).flatMap(({ rule, place, text }) =>
    rule === "unpinned" ? `${place?.path}:${place?.line}: ${text}` : [],
  );
  return [
    `## foldloop: ${kept ? "kept" : verdict}`,
    opening,
    refusal?.details.trim() && fenced(clip(refusal.details.trim(), 20_000)),
    list("What was measured:", sentences),
    unpinned.length > 0 && list("Lines that the tests do not pin:", unpinned),
    `Commit \`${short(commit)}\`, measured against \`${short(base)}\`: ${plural(paths.length, "file")} changed.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
