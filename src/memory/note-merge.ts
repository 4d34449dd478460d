import { addPart, addToPart, lettersOf, linesOf, type Note, type NotePart, partsOf, spellingOf } from "./note.ts";
import { lastRunEntry } from "./state-entries.ts";
import { sectionNamed } from "./state-sections.ts";

function nameOf({ title }: NotePart): string {
  return sectionNamed(title) ?? lettersOf(title);
}

/** Adds the entries of a lost version that the newer one lacks, above the newer entries. Nothing is removed. */
export function mergeNotes(newer: Note, lost: Note): Note {
  const lastRun = lastRunEntry(lost)?.from;
  const present = new Set(
    partsOf(newer).flatMap((part) => part.entries.map(({ text }) => `${nameOf(part)} ${spellingOf(text)}`)),
  );
  let note = newer;
  let previous: string | undefined;
  for (const part of partsOf(lost)) {
    const name = nameOf(part);
    const missing = part.entries.filter(
      ({ from, text }) => from !== lastRun && !present.has(`${name} ${spellingOf(text)}`),
    );
    const lines = missing.flatMap((entry, index) => {
      const above = missing[index - 1];
      const isApart = above && above.to < entry.from && !(above.isBullet && entry.isBullet);
      return [...(isApart ? [""] : []), ...linesOf(lost, entry)];
    });
    const parts = partsOf(note);
    const same = parts.find((found) => nameOf(found) === name);
    if (same) {
      // The loop's Last run stays the first line of its section.
      note = addToPart(note, same, lines, name === "lastRun" ? "end" : "start");
    } else if (lines.length > 0) {
      const at = parts.find((found) => nameOf(found) === previous)?.to ?? note.body.length;
      note = addPart(note, at, [...linesOf(lost, { from: part.heading, to: part.from }), ...lines]);
    }
    if (same || lines.length > 0) previous = name;
  }
  return note;
}
