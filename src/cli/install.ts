import path from "node:path";
import { applyEdit, type InstallEdit, planInstall } from "../plugin/install.ts";
import { findRepository } from "../system/repository.ts";
import { inert, note, say } from "./print.ts";

interface Options {
  user?: boolean;
  dryRun?: boolean;
  uninstall?: boolean;
}

function verbFor({ from, to }: InstallEdit): string {
  if (from === undefined) return "add";
  return to === undefined ? "remove" : "update";
}

export default async function install({ user, dryRun, uninstall = false }: Options): Promise<void> {
  const root = user ? undefined : (await findRepository(process.cwd())).root;
  const edits = planInstall(root, uninstall);
  for (const edit of edits) {
    const file = inert(user ? edit.file : path.relative(process.cwd(), edit.file));
    if (edit.isUserEdited) say(`keep   ${file} (it is yours, or you have edited it)`);
    if (edit.from === edit.to) continue;
    if (!dryRun) applyEdit(edit);
    say(`${verbFor(edit).padEnd(6)} ${file}`);
  }
  if (edits.every(({ from, to }) => from === to))
    say(uninstall ? "There is nothing to remove." : "It is installed already.");
  else if (dryRun) note("That was a dry run, and nothing was changed.");
  else if (!uninstall) note("Start a new session of your agent, and ask it for the foldloop skill.");
}
