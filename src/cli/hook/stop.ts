import { endBurndown, readBurndown, saveBurndown } from "../../plugin/sessions.ts";
import type { Repository } from "../../system/repository.ts";
import { answerWith, GO_ON } from "./answer.ts";

/** A second hold needs progress, which needs a tool call. So Claude Code's cap of eight holds in a row is never reached. */
async function holdSession(repository: Repository, session: string): Promise<object | undefined> {
  const burndown = readBurndown(repository, session);
  if (!burndown) return undefined;
  // These are loaded late, since most stops are of ordinary sessions and must cost nothing.
  const { projectIn } = await import("../project.ts");
  const { workLeft } = await import("../../engine/status/session.ts");
  const left = await workLeft(await projectIn(repository));
  if ("stamp" in left && left.stamp !== burndown.heldAt) {
    saveBurndown(repository, session, left.stamp);
    return { decision: "block", reason: `foldloop can still ${left.what}. ${GO_ON}` };
  }
  endBurndown(repository, session);
  return {
    systemMessage: `The foldloop burndown is over. ${"none" in left ? left.none : "Nothing has progressed since the last stop."}`,
  };
}

export default (): Promise<void> => answerWith(holdSession);
