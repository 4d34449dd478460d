import path from "node:path";
import { applyEdit, type Edit, planInstall } from "../plugin/install.ts";
import { EXIT, type ExitCode } from "../system/errors.ts";
import { findRepository } from "../system/repository.ts";
import { inert, note, say } from "./print.ts";

function verbFor({ from, to, isTheirs }: Edit): string | undefined {
  if (isTheirs) return "keep  ";
  return from === to ? undefined : from === undefined ? "add   " : to === undefined ? "remove" : "update";
}

export default async function install({
  user,
  dryRun,
  uninstall = false,
}: {
  user?: boolean;
  dryRun?: boolean;
  uninstall?: boolean;
}): Promise<ExitCode> {
  const root = user ? undefined : (await findRepository(process.cwd())).root;
  const edits = planInstall(root, uninstall);
  for (const edit of edits) {
    const verb = verbFor(edit);
    if (!dryRun && edit.from !== edit.to) applyEdit(edit);
    if (verb)
      say(
        inert(
          `${verb} ${user ? edit.file : path.relative(process.cwd(), edit.file)}${edit.isTheirs ? " (it is yours, or you have edited it)" : ""}`,
        ),
      );
  }
  if (edits.every(({ from, to }) => from === to))
    say(uninstall ? "There is nothing to remove." : "It is installed already.");
  else if (dryRun) note("That was a dry run, and nothing was changed.");
  else if (!uninstall) note("Start a new session of your agent, and ask it for the foldloop skill.");
  return EXIT.fine;
}
