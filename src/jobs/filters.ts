// git starts the person's clean and smudge filters in the worktree, where `sh strip.sh` or `python -m nbstripout` would
// run a fenced job's code outside the fence. So they are started in the person's checkout.

import { askGit, nulSeparated } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { shellWord } from "../system/text.ts";

/** These look at the file itself, so they must stay beside it. */
const NEEDS_THE_FILE = /%f|\bgit[ -](lfs|annex)\b/;

/** Flags for git that do so. */
export async function filterFlags({ root }: Repository): Promise<string[]> {
  const listed = await askGit(root, ["config", "-z", "--get-regexp", String.raw`^filter\..+\.(clean|smudge|process)$`]);
  // Of two values for one key, git uses the later.
  const commands = new Map(nulSeparated(listed ?? "").map((entry) => [entry.split("\n", 1)[0], entry]));
  const move = `cd ${shellWord(root).replaceAll("%", "%%")} || exit; unset GIT_WORK_TREE GIT_INDEX_FILE; `;
  return [...commands.values()]
    .filter((entry) => /\n\s*\S/.test(entry) && !NEEDS_THE_FILE.test(entry))
    .flatMap((entry) => ["-c", entry.replace("\n", () => `=${move}`)]);
}
