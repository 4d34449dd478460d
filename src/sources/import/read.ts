import fs from "node:fs";
import path from "node:path";
import { globSync } from "tinyglobby";
import { isBlank, openDocument, Unreadable } from "../../board/document.ts";
import { errorCode, messageOf } from "../../system/errors.ts";
import { asText, listFolder } from "../../system/files.ts";
import { type BacklogFile, columnsIn, isBacklogTask, readBacklog } from "./formats/backlog.ts";
import { readChecklist } from "./formats/checklist.ts";
import { readPage } from "./formats/markdown.ts";
import { readRalph } from "./formats/ralph.ts";
import { readSpecKit } from "./formats/spec-kit.ts";
import { readTaskMaster } from "./formats/task-master.ts";
import type { Listing } from "./source.ts";

const MAX_ENTRIES = 5000;
const MAX_JSON_MB = 10;
const MAX_MARKDOWN_MB = 1;

/** Where a Backlog.md folder keeps tasks, those in use first. */
const SHELVES = ["tasks", "completed", "drafts", "archive/tasks", "archive/drafts"];

function readSourceText(file: string): string {
  const limit = /\.json\b/i.test(path.basename(file)) ? MAX_JSON_MB : MAX_MARKDOWN_MB;
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile()) throw new Unreadable("it is not a regular file");
    if (stats.size > limit * 1024 * 1024) throw new Unreadable(`it is over the limit of ${limit} MB`);
    const text = asText(fs.readFileSync(file));
    if (text === undefined) throw new Unreadable("it is not UTF-8 text; save it as UTF-8");
    if (isBlank(text)) throw new Unreadable("it is empty");
    return text.replace(/^\uFEFF/, "");
  } catch (error) {
    throw errorCode(error) ? new Unreadable(messageOf(error)) : error;
  }
}

function requireFew(count: number): void {
  if (count > MAX_ENTRIES) throw new Unreadable(`it has ${count} items, over the limit of ${MAX_ENTRIES}`);
}

const backlogFile = (root: string, file: string): BacklogFile => ({
  file,
  read: () => readSourceText(path.join(root, file)),
});

/** The backlog that a folder of task files belongs to. */
function backlogOver(folder: string): string {
  const shelf = SHELVES.findLast((name) => folder.endsWith(`/${name}`));
  return shelf ? folder.slice(0, -shelf.length - 1) : folder;
}

function filesOf(root: string): BacklogFile[] {
  const inside = (folder: string): BacklogFile[] =>
    listFolder(path.join(root, folder))
      .filter((name) => /\.md$/i.test(name) && !/^[.~]|^readme\.md$/i.test(name))
      .map((name) => backlogFile(root, path.posix.join(folder, name)));
  const [shelved, loose] = [SHELVES.flatMap(inside), inside("")];
  requireFew(shelved.length + loose.length);
  return [...loose.filter(isBacklogTask), ...shelved];
}

/** The Backlog.md folder that this folder is, or is a shelf of. It throws `Unreadable`. */
export function backlogAt(folder: string): string | undefined {
  const root = backlogOver(folder);
  return filesOf(root).some(isBacklogTask) ? root : undefined;
}

function readBacklogFiles(root: string, files: BacklogFile[]): Listing {
  const [config] = globSync("config.{yml,yaml}", { cwd: root, deep: 1 });
  try {
    return readBacklog(files, config ? columnsIn(readSourceText(path.join(root, config))) : []);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const listing = readBacklog(files, []);
    return { ...listing, skipped: [{ what: config ?? "", why: error.message }, ...listing.skipped] };
  }
}

function readJson(text: string): Listing {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    const line = (at: string): number => text.slice(0, Number(at)).split("\n").length;
    const cause = messageOf(error).replace(/ (in JSON )?at position (\d+).*/, (_, __, at) => ` on line ${line(at)}`);
    throw new Unreadable(`it is not valid JSON: ${cause}`);
  }
  const listing = readRalph(json) ?? readTaskMaster(json);
  if (!listing) throw new Unreadable("it has neither Ralph's list of `userStories` nor Task Master's list of `tasks`");
  return listing;
}

function readMarkdown(text: string): Listing {
  const { head, body } = openDocument(text);
  const page = readPage([...head.map(() => ""), ...body]);
  if (page.boxes.length === 0)
    throw new Unreadable("it is no Backlog.md task, and has no checklist line such as `- [ ] Do this`");
  requireFew(page.boxes.length);
  return readSpecKit(page) ?? readChecklist(page);
}

/** Reads a file or a Backlog.md folder. `home` is what its ids count within. It throws `Unreadable`. */
export function readListing(target: string): { listing: Listing; home: string } {
  if (fs.statSync(target).isDirectory()) return { listing: readBacklogFiles(target, filesOf(target)), home: target };
  const text = readSourceText(target);
  const root = backlogOver(path.dirname(target));
  const file = backlogFile(root, path.relative(root, target));
  const isJson = /\.json$/i.test(target) || /^\s*(\{|\[\s*\{)/.test(text);
  if (!isJson && isBacklogTask(file)) return { listing: readBacklogFiles(root, [file]), home: root };
  const listing = isJson ? readJson(text) : readMarkdown(text);
  requireFew(listing.entries.length + listing.skipped.length);
  return { listing, home: target };
}
