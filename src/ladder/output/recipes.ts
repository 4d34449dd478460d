// The steps of shell scripts and make recipes, which end at their first red step as `a && b` does.

import fs from "node:fs";
import path from "node:path";
import { isFile } from "../../system/files.ts";
import { isWithin, realPath } from "../../system/paths.ts";

/** A target that make gave up on. */
export interface MakeStop {
  target: string;
  /** From the project's root. */
  folder: string;
  /** The line that failed, if make names it. */
  at?: { file: string; line: number };
  /** Its recipe never began, as something that it needs failed. */
  isUnmade?: true;
}

const MAX_SCRIPT = 200_000;

function readInside(root: string, file: string): string | undefined {
  const full = path.resolve(root, file);
  const isInside = isWithin(realPath(path.resolve(root)), realPath(full));
  return isInside && isFile(full, "read") && fs.statSync(full).size < MAX_SCRIPT
    ? fs.readFileSync(full, "utf8").replaceAll("\r\n", "\n")
    : undefined;
}

function commandsIn(lines: string): string[] {
  return lines
    .replaceAll("\\\n", " ")
    .split("\n")
    .map((line) => line.trim());
}

const isCommand = (line: string): boolean => !/^(?:$|#|(?:fi|done|esac|else|then|do|[{}]|;;)$)/.test(line);

/** The shell scripts of the project's that a command names, each as one shell line. */
export function scriptsIn(command: string, root: string, folder: string): string[] {
  const names =
    command.match(/(?<![\w./-])(?:\.\/[\w./-]+|[\w./-]+\.(?:sh|bash)\b|(?:scripts?|bin|ci)\/[\w./-]+)/g) ?? [];
  return names.slice(0, 20).flatMap((name) => {
    const text = readInside(root, path.join(folder, name));
    if (text === undefined || !(/\.(?:sh|bash)$/.test(name) || /^#!.*\b(?:ba|da|z)?sh\b/.test(text))) return [];
    const stopsEarly =
      /^(?:#!.*sh|\s*set)(?: \S+)* (?:-[a-z]*e[a-z]*|errexit)\b/m.test(text) && !/^\s*set \+e/m.test(text);
    return commandsIn(text)
      .filter(isCommand)
      .join(stopsEarly ? " && " : " ; ")
      .replace(/(&&|\|\|) (?:&&|;) /g, "$1 ");
  });
}

/** A target's recipe, and the index of the command that failed: -1 where none began, undefined where make does not say. */
export function recipeAt(root: string, stop: MakeStop): { commands: string[]; failed: number | undefined } {
  const names = stop.at ? [stop.at.file] : ["GNUmakefile", "makefile", "Makefile"];
  const text = names.map((name) => readInside(root, path.join(stop.folder, name))).find(Boolean) ?? "";
  const rules = [
    ...text.matchAll(/^([^\t\n#:=]+):(?!=)(?:.*\\\n)*.*\n(?:#.*\n|\n)*((?:\t(?:.*\\\n)*.*\n?|#.*\n|\n)+)/gm),
  ];
  for (const { 0: whole, 1: targets = "", 2: body = "", index } of rules) {
    if (!targets.split(/\s+/).includes(stop.target) || !body.startsWith("\t")) continue;
    const commands = body
      .replaceAll("\\\n", " ")
      .split("\n")
      .filter((line) => line.startsWith("\t"))
      .map((line) => line.replace(/^[\s@+-]+/, ""));
    // Make gives the recipe's first line plus the number of commands before the one that failed.
    const first = text.slice(0, index + whole.length - body.length).split("\n").length;
    const isOneShell = /^\.ONESHELL:/m.test(text);
    if (isOneShell && !stop.isUnmade && !/^\.SHELLFLAGS.* -\w*e/m.test(text)) break;
    return { commands, failed: stop.isUnmade ? -1 : stop.at && !isOneShell ? stop.at.line - first : undefined };
  }
  return { commands: [], failed: undefined };
}
