import { endBurndown, saveBurndown } from "../plugin/sessions.ts";
import { ExpectedError } from "../system/errors.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

export default async function burndown({
  session = process.env.CLAUDE_CODE_SESSION_ID,
  stop,
}: {
  session?: string;
  stop?: boolean;
}): Promise<void> {
  if (!session)
    throw new ExpectedError(
      "A burndown belongs to a Claude Code session, and this command was not run in one.",
      "Elsewhere, `foldloop run` works through the board.",
    );
  const { repository } = await openProject();
  if (stop) say(endBurndown(repository, session) ? "The burndown is over." : "This session had no burndown.");
  else {
    saveBurndown(repository, session);
    say("With foldloop's hooks installed, this session now goes on while the loop has work. Next: foldloop tick");
  }
}
