import fs from "node:fs";
import { briefing } from "../../engine/status/session.ts";
import { commandLine } from "../../plugin/install.ts";
import { readBurndown } from "../../plugin/sessions.ts";
import type { Repository } from "../../system/repository.ts";
import { projectIn } from "../project.ts";
import { answerWith, GO_ON } from "./answer.ts";

async function describeBoard(repository: Repository, session: string): Promise<object | undefined> {
  const project = await projectIn(repository);
  if (!fs.existsSync(project.place.dir)) return undefined;
  const command = commandLine(repository.root);
  const additionalContext = [
    await briefing(project),
    command !== "foldloop" && `Here, run \`foldloop\` as \`${command}\`.`,
    readBurndown(repository, session) && `The person has started a burndown in this session. ${GO_ON}`,
  ];
  return {
    hookSpecificOutput: {
      hookEventName: "SessionStart",
      additionalContext: additionalContext.filter(Boolean).join("\n\n"),
    },
  };
}

export default (): Promise<void> => answerWith(describeBoard);
