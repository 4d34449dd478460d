import { hash } from "../../../system/text.ts";
import { type EntryName, type EntryStatus, nameOf, type ParsedSource, type SourceEntry, wordsOf } from "../source.ts";
import { type Checkbox, type MarkdownPage, textIn } from "./markdown.ts";

const ID = /^\[?(T\d{2,}[a-z]?)\b\]?[:.]?|^([A-Z]+-\d+):/;
const ANY_ID = /\b(T\d{2,}[a-z]?|[A-Z]+-\d+)\b/g;
/** `[P]` alone is spec-kit's mark for work that may run in parallel. */
const PRIORITY = /[[(](?:P(\d)|priority: ?P?(\w+))[\])]/i;

const plain = (text: string): string => text.replaceAll("**", "").trim();

export function idIn({ text }: Checkbox): string | undefined {
  const [, specKit, ticket] = ID.exec(plain(text)) ?? [];
  return specKit ?? ticket;
}

export function priorityIn(text: string): string | undefined {
  const [, number, word] = PRIORITY.exec(text) ?? [];
  return number ?? word;
}

/** The ids in "(depends on T012, T013)". */
export function needsIn(text: string): EntryName[] {
  const clauses = text.match(/(?<!not )\b(depends on|blocked by)\b[^().;\n]*/gi) ?? [];
  return clauses.flatMap((clause) => clause.match(ANY_ID) ?? []).map(nameOf);
}

export function statusOfBox({ mark, text }: Checkbox): EntryStatus {
  if (/[xX✓✔✅]/u.test(mark)) return { state: "done" };
  if (mark === "-") return { state: "dropped", remark: "it is marked [-], as cancelled" };
  if (/^~~[^~]+~~$/.test(text)) return { state: "dropped", remark: "it is struck through" };
  if (mark === ">") return { state: "held", remark: "it is marked [>], as deferred" };
  return /^[/~]?$/.test(mark) ? { state: "open" } : { state: "open", remark: `[${mark}] is taken as not done` };
}

function titleOf({ text }: Checkbox): string {
  return plain(
    plain(text)
      .replace(ID, "")
      .replace(PRIORITY, "")
      .replace(/\[P\]|<!--.*?-->|✅ \d{4}-\d\d-\d\d/gu, "")
      .replace(/^\d+(\.\d+)*\. /, ""),
  );
}

/** One task for each outermost checkbox. */
export function readChecklist(page: MarkdownPage): ParsedSource {
  // An item with no id is identified by its words. Its headings and parents tell apart items with the same words.
  const parsed: ParsedSource = { format: "checklist", entries: [], skipped: [], partialIds: [/^.+@/] };
  const seen = new Map<string, number>();
  for (const box of page.boxes) {
    const title = titleOf(box);
    if (!title) {
      parsed.skipped.push({ what: `line ${box.at + 1}`, why: "its checkbox has no text" });
      continue;
    }
    const context = [...box.headings.map(({ text }) => text), ...box.parents].map(plain).join(" › ");
    const words = `${hash(wordsOf(title)).slice(0, 10)}@${hash(wordsOf(context)).slice(0, 4)}`;
    const nth = (seen.get(words) ?? 0) + 1;
    seen.set(words, nth);
    const typedId = idIn(box);
    const nested = textIn(page, box.from, box.to);
    const entry: SourceEntry = {
      ...(typedId ? nameOf(typedId) : { id: nth > 1 ? `${words}-${nth}` : words, label: "" }),
      ...statusOfBox(box),
      title,
      priority: priorityIn(box.text) ?? box.headings.map(({ text }) => priorityIn(text)).findLast(Boolean),
      needs: needsIn(`${box.text}\n${nested}`),
      parts: [{ text: title }, { text: nested }, { label: "Listed under", text: context }],
    };
    parsed.entries.push(entry);
  }
  return parsed;
}
