import fs from "node:fs";
import path from "node:path";
import { isBlank } from "../board/document.ts";
import { boardDir } from "../board/folders.ts";
import { requireReadable } from "../board/text-file.ts";
import { applyReport, type LoopReport, loopState, requireLoop } from "../memory/loop-state.ts";
import { type Note, openNote } from "../memory/note.ts";
import { editNote, readNoteText, STATE_FILE, withMemoryLock } from "../memory/note-file.ts";
import { BOARD_LOOP } from "../memory/state.ts";
import { newState } from "../memory/state-sections.ts";
import { ExpectedError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { findRepository, type Repository } from "../system/repository.ts";
import { oneLine } from "../system/text.ts";
import { inert, say } from "./print.ts";
import { openProject } from "./project.ts";

interface Options extends LoopReport {
  file?: string;
  json?: boolean;
}

interface Target {
  file: string;
  locked(act: () => void): void;
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,59}$/u;

export default async function state(name: string | undefined, options: Options): Promise<void> {
  const { file: given, json, ...report } = options;
  checkUsage(name, given, report);
  const { file, locked } = name === undefined ? await boardTarget() : await loopTarget(name, given);
  const loop = name ?? BOARD_LOOP;
  const fresh = newState(loop);
  const own = (note: Note): Note => (name === undefined ? note : requireLoop(note, name));
  const isUpdate = Object.keys(report).length > 0;
  requireReadable(file, () => {
    const edit = (note: Note): Note => (isUpdate ? applyReport(own(note), report, Date.now()) : own(note));
    if (isUpdate || name !== undefined) locked(() => editNote(file, { fresh, edit }));
    const written = readNoteText(file) ?? "";
    const text = isBlank(written) ? fresh : written;
    if (json) say(JSON.stringify(loopState(openNote(text), loop)));
    else if (!isUpdate) say(inert(text.replace(/\r\n?/g, "\n")).trim());
  });
}

function checkUsage(name: string | undefined, file: string | undefined, report: LoopReport): void {
  if (name !== undefined && !NAME.test(name)) {
    throw new ExpectedError(
      `"${oneLine(name, 80)}" is not a loop's name.`,
      "Use up to 60 letters, digits, dots, - and _, starting with a letter or digit. A path goes in --file.",
    );
  }
  if (name === undefined && file !== undefined) {
    throw new ExpectedError("--file needs the loop's name.", "For example: foldloop state nightly --file STATE.md");
  }
  for (const [flag, value] of Object.entries({ ...report, file })) {
    // Otherwise an unset shell variable would be recorded as an empty entry, and nobody would notice.
    const isEmpty = flag !== "note" && [value ?? []].flat().some((text) => oneLine(text) === "");
    if (isEmpty) throw new ExpectedError(`--${flag} was given nothing.`, "Give it some text, or leave it out.");
  }
  const moves = [report.start, report.finish, report.escalate].filter(Boolean).length;
  if (moves > 1) {
    throw new ExpectedError("--start, --finish and --escalate do not go together.", "Make one call for each.");
  }
  if (moves === 0 && report.note !== undefined) {
    throw new ExpectedError("--note is about an item.", "Name one with --start, --finish or --escalate.");
  }
}

async function boardTarget(): Promise<Target> {
  const { repository, settings } = await openProject();
  const file = path.join(boardDir(repository, settings), STATE_FILE);
  return { file, locked: (act) => withMemoryLock(repository.stateDir, act) };
}

/** Another loop needs neither foldloop's settings nor git. */
function repositoryAround(folder: string): Promise<Repository | undefined> {
  return findRepository(folder).catch((error: unknown) => {
    if (error instanceof ExpectedError) return undefined;
    throw error;
  });
}

/** The lock depends only on the file's real path, so that two writers take the same lock wherever they were started. */
async function loopTarget(name: string, given: string | undefined): Promise<Target> {
  const top = given === undefined ? (await repositoryAround("."))?.root : undefined;
  const file = path.resolve(given ?? path.join(top ?? ".", ".claude", "state", `${name}.md`));
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const real = ifPresent(() => fs.realpathSync(file)) ?? file;
  const repository = await repositoryAround(path.dirname(real));
  const beside = path.join(path.dirname(real), `.${path.basename(real)}.lock`);
  return { file, locked: (act) => (repository ? withMemoryLock(repository.stateDir, act) : withLock(beside, act)) };
}
