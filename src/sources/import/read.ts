import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { isBlank, openDocument, Unreadable } from "../../board/document.ts";
import { ifReadable, readTextUpTo } from "../../board/text-file.ts";
import { messageOf } from "../../system/errors.ts";
import { listFolder } from "../../system/files.ts";
import { type BacklogFile, columnsIn, isBacklogTask, readBacklog } from "./formats/backlog.ts";
import { readChecklist } from "./formats/checklist.ts";
import { readPage } from "./formats/markdown.ts";
import { readRalph } from "./formats/ralph.ts";
import { readSpecKit } from "./formats/spec-kit.ts";
import { readTaskMaster } from "./formats/task-master.ts";
import type { ParsedSource, SkippedEntry } from "./source.ts";

const MAX_ENTRIES = 5000;
const MAX_JSON_MB = 10;
const MAX_MARKDOWN_MB = 1;

/** Where a Backlog.md folder keeps tasks, those in use first. */
const BACKLOG_FOLDERS = ["tasks", "completed", "drafts", "archive/tasks", "archive/drafts"];

function readSourceText(file: string): string {
  const limit = /\.json\b/i.test(path.basename(file)) ? MAX_JSON_MB : MAX_MARKDOWN_MB;
  const text = readTextUpTo(file, limit);
  if (text === undefined) throw new Unreadable("it is missing, or is a link to nothing");
  if (isBlank(text)) throw new Unreadable("it is empty");
  return text.replace(/^\uFEFF/, "");
}

function requireWithinLimit(count: number): void {
  if (count > MAX_ENTRIES) throw new Unreadable(`it has ${count} items, over the limit of ${MAX_ENTRIES}`);
}

const backlogFile = (root: string, file: string): BacklogFile => ({
  file,
  read: () => readSourceText(path.join(root, file)),
});

/** The backlog that a folder of task files belongs to. */
function backlogRootOf(folder: string): string {
  const subfolder = BACKLOG_FOLDERS.findLast((name) => folder.endsWith(`/${name}`));
  return subfolder ? folder.slice(0, -subfolder.length - 1) : folder;
}

function filesOf(root: string): BacklogFile[] {
  const inside = (folder: string): BacklogFile[] =>
    listFolder(path.join(root, folder))
      .filter((name) => /\.md$/i.test(name) && !/^[.~]|^readme\.md$/i.test(name))
      .map((name) => backlogFile(root, path.posix.join(folder, name)));
  const [inSubfolders, loose] = [BACKLOG_FOLDERS.flatMap(inside), inside("")];
  requireWithinLimit(inSubfolders.length + loose.length);
  return [...loose.filter(isBacklogTask), ...inSubfolders];
}

/** The root of the Backlog.md folder that this folder is, or is part of. Throws `Unreadable`. */
export function backlogAt(folder: string): string | undefined {
  const root = backlogRootOf(folder);
  return filesOf(root).some(isBacklogTask) ? root : undefined;
}

function readBacklogFiles(root: string, files: BacklogFile[]): ParsedSource {
  const [config] = globSync("config.{yml,yaml}", { cwd: root, deep: 1 });
  if (!config) return readBacklog(files, []);
  const skipped: SkippedEntry[] = [];
  const columns = ifReadable(
    () => columnsIn(readSourceText(path.join(root, config))),
    (why) => void skipped.push({ what: config, why }),
  );
  const parsed = readBacklog(files, columns ?? []);
  return { ...parsed, skipped: [...skipped, ...parsed.skipped] };
}

function readJson(text: string): ParsedSource {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    const line = (at: string): number => text.slice(0, Number(at)).split("\n").length;
    const cause = messageOf(error).replace(/ (in JSON )?at position (\d+).*/, (_, __, at) => ` on line ${line(at)}`);
    throw new Unreadable(`it is not valid JSON: ${cause}`);
  }
  const parsed = readRalph(json) ?? readTaskMaster(json);
  if (!parsed) throw new Unreadable("it has neither Ralph's list of `userStories` nor Task Master's list of `tasks`");
  return parsed;
}

function readMarkdown(text: string): ParsedSource {
  const { head, body } = openDocument(text);
  const page = readPage([...head.map(() => ""), ...body]);
  if (page.boxes.length === 0)
    throw new Unreadable("it is not a Backlog.md task, and has no checklist line such as `- [ ] Do this`");
  requireWithinLimit(page.boxes.length);
  return readSpecKit(page) ?? readChecklist(page);
}

/** Reads a file or a Backlog.md folder. `scope` is the path within which its ids are unique. Throws `Unreadable`. */
export function parseSource(target: string): { parsed: ParsedSource; scope: string } {
  if (fs.statSync(target).isDirectory()) return { parsed: readBacklogFiles(target, filesOf(target)), scope: target };
  const text = readSourceText(target);
  const root = backlogRootOf(path.dirname(target));
  const file = backlogFile(root, path.relative(root, target));
  const isJson = /\.json$/i.test(target) || /^\s*(\{|\[\s*\{)/.test(text);
  if (!isJson && isBacklogTask(file)) return { parsed: readBacklogFiles(root, [file]), scope: root };
  const parsed = isJson ? readJson(text) : readMarkdown(text);
  requireWithinLimit(parsed.entries.length + parsed.skipped.length);
  return { parsed, scope: target };
}
