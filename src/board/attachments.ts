import fs from "node:fs";
import path from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { escapePath, globSync } from "tinyglobby";
import { asText, ifPresent, isFile } from "../system/files.ts";
import { splitLines } from "./document.ts";
import { evidenceFolder, evidenceIds, isLoopPicture, loopFiles } from "./evidence.ts";
import { outline } from "./sections.ts";
import type { Task } from "./task.ts";

export interface Attachment {
  /** A file name that no other attachment of the task has. */
  name: string;
  path: string;
  /** A short note's text, to go straight into a prompt. */
  text?: string;
}

export interface Attachments {
  files: Attachment[];
  /** What the task embeds but an agent cannot be given, each with the reason. */
  missing: string[];
}

const MAX_FILES = 50;
const MAX_BYTES = 25 * 1024 * 1024;
const MAX_INLINE_BYTES = 20_000;
const EMBED = /!\[\[([^[\]|#\n]+)[^[\]\n]*\]\]|!\[[^[\]\n]*\]\(\s*(?:<([^<>\n]+)>|([^()"\n]+))[^()\n]*\)/g;

function embedsIn(markdown: string): string[] {
  const { lines, code } = outline(splitLines(markdown));
  const prose = lines
    .filter((_, line) => !code.has(line))
    .join("\n")
    .replace(/`[^`\n]+`/g, "");
  return [...prose.matchAll(EMBED)]
    .map(([, wikilink, angled, plain]) => (wikilink ?? angled ?? unescapeUrl(plain ?? "")).trim())
    .filter((target) => target && target.length < 1000 && !target.includes("\0") && !/^[a-z][\w+.-]*:/i.test(target));
}

/** The notes vault around the board, if there is one; else the board. Embeds are looked for by name in it. */
function vaultOf(dir: string): string {
  for (let folder = dir; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, ".obsidian"))) return folder;
  }
  return dir;
}

const isReadable = (file: string): boolean => isFile(file, "read");

/** An embed is outside text, so it may name only a visible file in the vault or the project: never `.env` or `~/.ssh`. */
function isAllowed(file: string, roots: string[]): boolean {
  if (!isReadable(file)) return false;
  const real = fs.realpathSync(file);
  return roots.some((root) => !/(^|\/)\./.test(path.relative(fs.realpathSync(root), real)));
}

function resolveEmbed(target: string, from: string, dir: string, project: string): string | undefined {
  const vault = vaultOf(dir);
  const roots = [vault, project];
  const names = [target, `${target}.md`];
  const nearby = [path.dirname(from), dir, vault, project].flatMap((folder) =>
    names.map((name) => path.join(folder, name)),
  );
  const found = nearby.find((file) => isAllowed(file, roots));
  if (found) return found;
  // The loop moves tasks between folders, and note apps link by name alone.
  const patterns = names.map((name) => `**/${escapePath(path.basename(name))}`);
  for (const cwd of roots) {
    const ignore = ["**/node_modules/**", "**/9-abandoned/*.md"];
    const matches = globSync(patterns, {
      cwd,
      absolute: true,
      caseSensitiveMatch: false,
      followSymbolicLinks: false,
      ignore,
    });
    const [nearest] = matches.filter((file) => isAllowed(file, roots)).sort((one, other) => one.length - other.length);
    if (nearest) return nearest;
  }
  return undefined;
}

/** The person's evidence files for a task, what its brief embeds, and what those notes embed in turn. */
export function readAttachments(task: Task, brief: string, dir: string, project: string): Attachments {
  const attachments: Attachments = { files: [], missing: [] };
  const { files, missing } = attachments;
  const attach = (file: string): void => {
    if (file === task.path || files.some((known) => known.path === file)) return;
    const plain = path.basename(file);
    if (!isReadable(file)) return void missing.push(`${plain} (it cannot be read)`);
    const size = ifPresent(() => fs.statSync(file).size) ?? 0;
    if (files.length >= MAX_FILES || size > MAX_BYTES) {
      missing.push(`${plain} (past the limit of ${MAX_FILES} files of 25 MB each)`);
      return;
    }
    const name = files.some((known) => known.name === plain) ? `${files.length + 1}-${plain}` : plain;
    const text = size <= MAX_INLINE_BYTES ? ifPresent(() => asText(fs.readFileSync(file))) : undefined;
    const isNote = /\.(md|txt|log)$/i.test(file);
    files.push({ name, path: file, text: isNote ? text : undefined });
    if (text && /\.md$/i.test(file)) embed(text, file);
  };
  const embed = (markdown: string, from: string): void => {
    for (const target of new Set(embedsIn(markdown).slice(0, 2 * MAX_FILES))) {
      const file = resolveEmbed(target, from, dir, project);
      if (!file) missing.push(`${target} (not found in the board, its vault or the project)`);
      else if (isLoopPicture(dir, file)) missing.push(`${target} (the loop's own screenshot of an earlier check)`);
      else attach(file);
    }
  };

  for (const id of evidenceIds(task)) {
    const own = loopFiles(dir, id);
    const folder = evidenceFolder(dir, id);
    for (const name of globSync("**", { cwd: folder }).sort()) if (!own.has(name)) attach(path.join(folder, name));
  }
  embed(brief, task.path);
  return attachments;
}
