// Editing a task's file from the page. The loop's own keys and reports are left out, and stay as they are.
import { isBlank, openDocument, splitLines, type TaskDocument, withoutEnding } from "../board/document.ts";
import { readFrontmatter } from "../board/frontmatter.ts";
import { outline } from "../board/sections.ts";
import type { Task } from "../board/task.ts";
import { changeByHand } from "../engine/actions/task.ts";
import type { Engine } from "../engine/engine.ts";
import { refusal } from "./approvals.ts";
import type { Reply } from "./shapes.ts";

export const LOOP_KEY = /^(status|seen_comments|loop_.*)$/;

interface Shares {
  /** The person's lines of the frontmatter, and the loop's. */
  keys: string[];
  loopKeys: string[];
  body: string[];
  /** The Attempts and the Receipt that the file ends with. */
  reports: string[];
}

function sharesOf(document: TaskDocument): Shares {
  const { head, body } = document;
  const own = [...readFrontmatter(document)].flatMap(([key, entry]) => (LOOP_KEY.test(key) ? entry.layout() : []));
  const isOwn = (at: number): boolean => own.some(({ first, last }) => at >= first && at <= last);
  const opening = head.findIndex((line) => !isBlank(line));
  let end = body.length;
  for (const { name, heading, to } of outline(body).sections.toReversed())
    if (to === end && (name === "Attempts" || name === "Receipt")) end = heading;
  while (end > 0 && isBlank(body[end - 1] ?? "")) end--;
  return {
    keys: head.filter((_, at) => at > opening && at < head.length - 1 && !isOwn(at)),
    loopKeys: head.filter((_, at) => isOwn(at)),
    body: body.slice(0, end),
    reports: body.slice(end),
  };
}

/** With the line endings that a browser's text box has. */
function textOf({ keys, body }: Shares): string {
  return [...(keys.length > 0 ? ["---", ...keys, "---"] : []), ...body].map(withoutEnding).join("\n");
}

export function editableText(text: string): string {
  return textOf(sharesOf(openDocument(text)));
}

/** A line that was not edited keeps its bytes. It throws `Unreadable`. */
export function withText(document: TaskDocument, text: string): TaskDocument {
  const { keys, loopKeys, body, reports } = sharesOf(document);
  const endings = new Map([...keys, ...body].map((line) => [withoutEnding(line), /[\r\n]*$/.exec(line)?.[0]]));
  const ended = (line: string): string => withoutEnding(line) + (endings.get(withoutEnding(line)) || document.eol);
  const typed = sharesOf(openDocument(splitLines(text).map(ended).join("")));
  const fence = `---${document.eol}`;
  const isSameHead = typed.keys.join("") === keys.join("");
  const hasOwnReports = !typed.reports.every(isBlank);
  return {
    ...document,
    head: isSameHead ? document.head : [fence, ...typed.keys, ...loopKeys, fence],
    body: [...typed.body, ...(hasOwnReports ? typed.reports : []), ...reports],
  };
}

class Collision extends Error {
  constructor(readonly theirs: string) {
    super();
  }
}

/** Saves `text` only if the file still says `before`. That is checked inside the write, so no save can slip between. */
export function saveText(engine: Engine, task: Task, { before, text }: { before: string; text: string }): Reply {
  if (task.folder === "9-abandoned") throw refusal("Files in 9-abandoned are never opened.");
  if (isBlank(text)) throw refusal("A task needs some text.");
  try {
    changeByHand(engine, task, task.folder, (document) => {
      const theirs = textOf(sharesOf(document));
      if (theirs !== before && theirs !== text) throw new Collision(theirs);
      return withText(document, text);
    });
    return { message: `Saved ${task.id}.` };
  } catch (error) {
    if (error instanceof Collision) return { message: "", theirs: error.theirs };
    throw error;
  }
}
