import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { applyReport, loopState } from "../../src/memory/loop-state.ts";
import { editedText, openNote } from "../../src/memory/note.ts";
import { mergeNotes } from "../../src/memory/note-merge.ts";
import { itemOf, lessonsIn } from "../../src/memory/state-entries.ts";
import { newState } from "../../src/memory/state-sections.ts";
import { oneLine } from "../../src/system/text.ts";
import { NOON } from "./board.ts";

const SEEDED = { seed: 7, numRuns: 150 };
const MARKUP = ["#", "## ", "\n", "\r", " ", "`", "```", "~~~", "<!--", "-->", "<b>", "![a](b)", "\\", " — ", "- "];
const outside = fc
  .array(fc.constantFrom(...MARKUP, ": ", "1. ", "*", "_", "[[", ">", "---", "é", "😀", "word"), { maxLength: 8 })
  .map((pieces) => pieces.join(""));

const LINES = [
  ...["# Title", "## Last run", "## IN PROGRESS", "### Completed", "## Escalated", "## Lessons learned", "## Mine"],
  ...["- mine — waiting", "* 2020-01-01: old", "  - under", "\tindented", "A paragraph.", "1. first", "> quote", "-"],
  ...["", "", "```", "<!-- note -->", "<!--", "-->", "***", "===", "---"],
];
const personsFile = fc
  .tuple(fc.constantFrom("", "\uFEFF"), fc.array(fc.constantFrom(...LINES), { maxLength: 20 }), fc.boolean())
  .map(([bom, lines, crlf]) => bom + ["Mine.", ...lines, ""].join(crlf ? "\r\n" : "\n"));

function report(text, more) {
  return editedText(text, (note) => applyReport(note, more, NOON));
}

function isSubsequence(small, big) {
  const lines = (text) => text.split(/(?<=\n|^\uFEFF)/);
  const rest = lines(big);
  let at = 0;
  return lines(small).every((line) => {
    at = rest.indexOf(line, at) + 1;
    return at > 0;
  });
}

test("whatever the person wrote stays, and what the loop adds is found again and added once", () => {
  const all = { ran: "fine", start: ["job"], note: "busy", lesson: ["Use bash."], stop: ["green"] };
  fc.assert(
    fc.property(personsFile, (text) => {
      const once = report(text, all);
      expect(isSubsequence(text, once)).toBe(true);
      expect(report(once, all)).toBe(once);
      const read = loopState(openNote(once), "x");
      expect(read.lastRun.outcome).toBe("fine");
      expect(read.inProgress).toContain("job — busy");
      expect(lessonsIn(openNote(once)).join()).toContain("Use bash.");
    }),
    SEEDED,
  );
});

test("outside text becomes no heading, block, image or HTML, and an item is read back as it was given", () => {
  const markdown = new MarkdownIt({ html: true });
  fc.assert(
    fc.property(outside, outside, (item, text) => {
      fc.pre(oneLine(item) !== "");
      const written = report(newState("x"), { ran: text, start: [item], note: text, lesson: [text], stop: [text] });
      const html = markdown.render(openNote(written).body.join(""));
      expect(html.match(/<h\d/g)).toHaveLength(7);
      expect(html).not.toMatch(/<(img|b|pre|blockquote|ol|hr)\b|<!--/);
      expect(loopState(openNote(written), "x").inProgress.map(itemOf)).toEqual([oneLine(item)]);
    }),
    { ...SEEDED, numRuns: 400 },
  );
});

test("merging a lost version takes nothing from the newer one", () => {
  fc.assert(
    fc.property(personsFile, personsFile, (newer, lost) => {
      const merged = editedText(newer, (note) => mergeNotes(note, openNote(lost)));
      expect(isSubsequence(newer, merged)).toBe(true);
      expect(editedText(newer, (note) => mergeNotes(note, note))).toBe(newer);
    }),
    SEEDED,
  );
});

test("lessons are ordered by their dates, also under subheadings and a reworded heading", () => {
  const text =
    "## Lessons learned so far\n- 2026-03-02: new\n### CI\n- 2026-01-01: old\n  and wrapped\n## Mine\n- no\n";
  expect(lessonsIn(openNote(text))).toEqual(["2026-01-01: old and wrapped", "2026-03-02: new"]);
});
