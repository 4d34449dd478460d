// Whether git, the settings and the board are as the loop needs them.

import fs from "node:fs";
import path from "node:path";
import { boardDir, FOLDERS, isPaused } from "../../board/folders.ts";
import { listTasks } from "../../board/listing.ts";
import { scanBoard } from "../../board/scan.ts";
import type { Project } from "../../engine/engine.ts";
import { type Finding, failed, fine, warning } from "../../engine/status/finding.ts";
import { folderInCheckout, holdsTrackedFiles, isIgnored } from "../../settings/detect/ignore.ts";
import { LOCAL_SETTINGS_FILE, SETTINGS_FILE } from "../../settings/vocabulary.ts";
import { ifPresent } from "../../system/files.ts";
import { git } from "../../system/git.ts";
import { plural } from "../../system/text.ts";

const RUN_INIT = "foldloop init";

export async function checkGit(): Promise<Finding> {
  const said = await git(process.cwd(), ["--version"]);
  const [version = said, major, minor] = /(\d+)\.(\d+)(\.\d+)?/.exec(said) ?? [];
  const isRecent = Number(major) > 2 || (Number(major) === 2 && Number(minor) >= 38);
  return isRecent ? fine("git", version) : failed("git", `${version} is too old.`, "Install git 2.38 or newer.");
}

export async function checkSettingsFiles(root: string): Promise<Finding[]> {
  const present = [SETTINGS_FILE, LOCAL_SETTINGS_FILE].filter((file) => fs.existsSync(path.join(root, file)));
  if (present.length === 0)
    return [warning("settings", `There is no ${SETTINGS_FILE}, so the defaults apply.`, RUN_INIT)];
  const isExposed = present.includes(LOCAL_SETTINGS_FILE) && !(await isIgnored(root, LOCAL_SETTINGS_FILE));
  return [
    fine("settings", present.join(", ")),
    ...(isExposed ? [warning("settings", `git does not ignore ${LOCAL_SETTINGS_FILE}.`, RUN_INIT)] : []),
  ];
}

/** A file that `spec` names and that is not there is left out of every prompt without a word. */
export function checkSpec({ repository, settings }: Project): Finding[] {
  return (settings.spec ?? [])
    .filter((name) => !ifPresent(() => fs.statSync(path.join(repository.root, name)).isFile()))
    .map((name) => warning("spec", `There is no file ${name}, so no agent reads it.`, "Add it, or correct `spec`."));
}

/** The loop makes missing folders, so what must be writable is the nearest one that is there. */
function requireWritable(folder: string): void {
  if (fs.statSync(folder, { throwIfNoEntry: false })) fs.accessSync(folder, fs.constants.W_OK);
  else requireWritable(path.dirname(folder));
}

export async function checkBoard({ repository, settings }: Project): Promise<Finding[]> {
  const { root } = repository;
  const board = boardDir(repository, settings);
  const inside = folderInCheckout(root, board);
  const name = inside ?? board;
  if (fs.statSync(board, { throwIfNoEntry: false })?.isFile()) {
    return [failed("board", `${board} is a file.`, `Name a folder as \`tasks\` in ${SETTINGS_FILE}.`)];
  }
  for (const folder of FOLDERS) requireWritable(path.join(board, folder));
  const { files, problems } = scanBoard(listTasks(board));
  const isLoose = inside && !(await isIgnored(root, inside)) && !(await holdsTrackedFiles(root, inside));
  return [
    fine(
      "board",
      `${name}, ${fs.existsSync(board) ? plural(files.length, "task") : "which will be made with the first task"}`,
    ),
    ...(isLoose
      ? [warning("board", `git does not ignore ${name}, so each move will show as a change.`, RUN_INIT)]
      : []),
    ...(isPaused(board) ? [warning("board", "It is paused, so no new work starts.", "foldloop resume")] : []),
    ...problems.map(({ file, message }) => warning("board", `${file}: ${message}`)),
  ];
}
