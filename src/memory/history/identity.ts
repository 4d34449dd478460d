// Tells which task a version of a file belongs to, since a name may pass from one task to another.

import { parseContent } from "../../board/content.ts";
import { openDocument } from "../../board/document.ts";
import { saysAll, wordingOf } from "../../board/identity.ts";
import { ifReadable } from "../../board/text-file.ts";

/** This avoids the YAML parser, so that a task with broken frontmatter is still recognised and not restored twice. */
export function loopIdIn(bytes: Buffer | undefined): string | undefined {
  const head = ifReadable(() => openDocument(bytes?.toString("utf8") ?? "").head);
  return head?.map((line) => /^\s*loop_id\s*:\s*["']?([^\s"'#]+)/.exec(line)?.[1]).find(Boolean);
}

/** Whether the later of two files with one name is another task: it has neither the earlier one's key nor its words. */
export function isAnotherTask(earlier: Buffer | undefined, later: Buffer | undefined): boolean {
  const key = loopIdIn(earlier);
  if (!earlier || !later || key === undefined || key === loopIdIn(later)) return false;
  return ifReadable(() => !saysAll(parseContent(String(later)), wordingOf(parseContent(String(earlier)), []))) ?? false;
}
