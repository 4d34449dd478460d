// Which task a version of a file is, since a name may pass from one task to another.
import { parseContent } from "../board/content.ts";
import { openDocument, Unreadable } from "../board/document.ts";
import { saysAll, wordingOf } from "../board/identity.ts";

/** Not through the YAML parser: a task whose frontmatter is broken must not be doubled either. */
export function loopIdIn(bytes: Buffer | undefined): string | undefined {
  try {
    const { head } = openDocument(bytes?.toString("utf8") ?? "");
    return head.map((line) => /^\s*loop_id\s*:\s*["']?([^\s"'#]+)/.exec(line)?.[1]).find(Boolean);
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** Whether the later of two files with one name is another task: it has neither the earlier one's key nor its words. */
export function isAnotherTask(earlier: Buffer | undefined, later: Buffer | undefined): boolean {
  const key = loopIdIn(earlier);
  if (!earlier || !later || key === undefined || key === loopIdIn(later)) return false;
  try {
    return !saysAll(parseContent(String(later)), wordingOf(parseContent(String(earlier)), []));
  } catch (error) {
    if (error instanceof Unreadable) return false;
    throw error;
  }
}
