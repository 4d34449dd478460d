// git starts the person's clean and smudge filters in the worktree, where `sh strip.sh` or `python -m nbstripout` would
// run a fenced job's code outside the fence. So they are given the scripts in the person's checkout.

import path from "node:path";
import { isFile } from "../system/files.ts";
import { askGit, nulSeparated } from "../system/git.ts";
import type { Repository } from "../system/repository.ts";
import { shellWord } from "../system/text.ts";

/** These may look at the file itself, so they must stay beside it. */
const NEEDS_THE_FILE = /%f|\bgit[ -](lfs|annex)\b/;
/** A word of a shell line that may be a script's relative path, with any quotes. */
const SCRIPT = /(?<=^|[\s;&|(])(["']?)([\w.][\w.-]*[./][\w./-]+)\1(?=$|[\s;&|)])/g;

function withOwnScripts(root: string, command: string): string {
  // To git, a percent sign starts a placeholder.
  const quoted = (file: string): string => shellWord(file).replaceAll("%", "%%");
  if (!NEEDS_THE_FILE.test(command))
    return `cd ${quoted(root)} || exit; unset GIT_WORK_TREE GIT_INDEX_FILE; ${command}`;
  const anchored = command.replace(SCRIPT, (word, _, file: string) =>
    isFile(path.join(root, file), "read") ? quoted(path.join(root, file)) : word,
  );
  return `export PYTHONSAFEPATH=1; ${anchored}`;
}

/** Flags for git that do so. */
export async function filterFlags({ root }: Repository): Promise<string[]> {
  const listed = await askGit(root, ["config", "-z", "--get-regexp", String.raw`^filter\..+\.(clean|smudge|process)$`]);
  // Of two values for one key, git uses the later.
  const commands = new Map(nulSeparated(listed ?? "").map((entry) => [entry.split("\n", 1)[0], entry]));
  return [...commands.values()].flatMap((entry) => {
    const [, key, command] = /^(.+?)\n(\s*\S.*)$/s.exec(entry) ?? [];
    return command === undefined ? [] : ["-c", `${key}=${withOwnScripts(root, command)}`];
  });
}
