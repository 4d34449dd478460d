// What `foldloop install` would change, as plain data, and the making of those changes.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { canRun } from "../agents/programs.ts";
import { EXIT, ExpectedError } from "../system/errors.ts";
import { asText, createNew, ifPresent, listFolder, packageFile, remove, replaceIfUnchanged } from "../system/files.ts";
import { hash, shellWord } from "../system/text.ts";
import { withHooks } from "./hook-settings.ts";

export interface Edit {
  file: string;
  /** Undefined: there is no such file, before or after. */
  from: string | undefined;
  to: string | undefined;
  /** It is the person's, or they have edited it, so it stays. */
  isTheirs?: boolean;
}

/** How an agent's shell reaches this foldloop. Project settings are shared, so a path of this machine is the last choice. */
export function commandLine(root: string | undefined): string {
  // Under npx, PATH has foldloop only for this moment.
  const lasting = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => !folder.includes("node_modules"));
  if (canRun("foldloop", { PATH: lasting.join(path.delimiter) }, "/")) return "foldloop";
  if (root !== undefined && canRun("node_modules/.bin/foldloop", {}, root)) return "npx --no-install foldloop";
  return `node ${shellWord(fs.realpathSync(process.argv[1] ?? ""))}`;
}

const STAMP = /\n<!-- From `foldloop install`, which leaves this file alone once you edit it\. (\w+) -->\s*$/;
const stampOf = (text: string): string => hash(text.replaceAll("\r\n", "\n").trim()).slice(0, 8);

function isUnedited(text: string): boolean {
  return STAMP.exec(text)?.[1] === stampOf(text.replace(STAMP, ""));
}

function textOf(file: string): string | undefined {
  const bytes = ifPresent(() => fs.readFileSync(file));
  const text = bytes && asText(bytes);
  if (bytes && text === undefined)
    throw new ExpectedError(`${file} is not UTF-8 text.`, "Nothing was changed. Save it as UTF-8, then try again.");
  return text;
}

/** With no `root`, for the user. Two folders of skills cover the CLIs, and at the user's level Antigravity has a third. */
export function planInstall(root: string | undefined, isRemoval: boolean): Edit[] {
  const top = root ?? os.homedir();
  const claude = (root === undefined && process.env.CLAUDE_CONFIG_DIR) || path.join(top, ".claude");
  const homes = [
    claude,
    path.join(top, ".agents"),
    ...(root === undefined ? [path.join(top, ".gemini", "config")] : []),
  ];
  const command = commandLine(root);
  const copy = (name: string, home: string): Edit => {
    const file = path.join(home, name);
    const how =
      command === "foldloop" || !name.startsWith("skills") ? "" : `\nHere, run \`foldloop\` as \`${command}\`.\n`;
    const text = fs.readFileSync(packageFile(`plugin/${name}`), "utf8") + how;
    const from = textOf(file);
    if (from !== undefined && !isUnedited(from)) return { file, from, to: from, isTheirs: true };
    return {
      file,
      from,
      to: isRemoval
        ? undefined
        : `${text}\n<!-- From \`foldloop install\`, which leaves this file alone once you edit it. ${stampOf(text)} -->\n`,
    };
  };
  const skills = listFolder(packageFile("plugin/skills")).map((name) => `skills/${name}/SKILL.md`);
  const file = path.join(claude, "settings.json");
  const from = textOf(file);
  const hooked = withHooks(from ?? "", isRemoval ? undefined : command, file);
  const isEmptied =
    isRemoval &&
    hooked !== from &&
    /^(\{\s*\})?$/.test(hooked.trim()) &&
    !ifPresent(() => fs.lstatSync(file))?.isSymbolicLink();
  const copies = [
    ...homes.flatMap((home) => skills.map((name) => copy(name, home))),
    copy("agents/reviewer.md", claude),
  ];
  return [...copies, { file, from, to: isEmptied ? undefined : hooked }];
}

export function applyEdit({ file, from, to }: Edit): void {
  // One folder of skills is often a link to the other.
  if (textOf(file) === to) return;
  if (to === undefined) {
    remove(file);
    for (
      let dir = path.dirname(file);
      /\/\.(claude|agents|gemini)(\/|$)/.test(dir) &&
      listFolder(dir).length === 0 &&
      !fs.lstatSync(dir).isSymbolicLink();
      dir = path.dirname(dir)
    )
      fs.rmdirSync(dir);
  } else if (!(from === undefined ? createNew(file, to) : replaceIfUnchanged(file, from, to))) {
    throw new ExpectedError(`${file} changed meanwhile.`, "Run the command again.", EXIT.later);
  }
}
