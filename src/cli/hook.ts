// Claude Code's hooks. They always exit with 0: a hook's 2 would hold the session, whatever the cause.

import fs from "node:fs";
import { text } from "node:stream/consumers";
import type { Project } from "../engine/engine.ts";
import { endBurndown, readBurndown, saveBurndown } from "../plugin/sessions.ts";
import { EXIT, type ExitCode, ExpectedError, messageOf } from "../system/errors.ts";
import { findRepository, type Repository } from "../system/repository.ts";
import { inert, note, say } from "./print.ts";

type Hook = (repository: Repository, session: string) => Promise<object | undefined>;

/** Loaded late, since most stops are of ordinary sessions and must cost nothing. */
async function open(repository: Repository): Promise<Project> {
  return (await import("./project.ts")).projectIn(repository);
}

const GO_ON =
  "Run `foldloop tick`, tell the person what it did, and go on until it has nothing left. `foldloop burndown --stop` ends the burndown.";

const start: Hook = async (repository, session) => {
  const project = await open(repository);
  if (!fs.existsSync(project.place.dir)) return undefined;
  const { commandLine } = await import("../plugin/install.ts");
  const command = commandLine(repository.root);
  const additionalContext = [
    await (await import("../engine/status/session.ts")).briefing(project),
    command !== "foldloop" && `Here, run \`foldloop\` as \`${command}\`.`,
    readBurndown(repository, session) && `The person has started a burndown in this session. ${GO_ON}`,
  ];
  return {
    hookSpecificOutput: {
      hookEventName: "SessionStart",
      additionalContext: additionalContext.filter(Boolean).join("\n\n"),
    },
  };
};

/** A second hold needs progress, which needs a tool call. So Claude Code's cap of eight holds in a row is never reached. */
const stop: Hook = async (repository, session) => {
  const burndown = readBurndown(repository, session);
  if (!burndown) return undefined;
  const left = await (await import("../engine/status/session.ts")).workLeft(await open(repository));
  if ("stamp" in left && left.stamp !== burndown.heldAt) {
    saveBurndown(repository, session, left.stamp);
    return { decision: "block", reason: `foldloop can still ${left.what}. ${GO_ON}` };
  }
  endBurndown(repository, session);
  return {
    systemMessage: `The foldloop burndown is over. ${"none" in left ? left.none : "Nothing has progressed since the last stop."}`,
  };
};

async function answer(hook: Hook): Promise<ExitCode> {
  try {
    const { session_id: session = "", cwd = process.cwd() } = JSON.parse(
      (process.stdin.isTTY ? "" : await text(process.stdin)).trim() || "{}",
    );
    // An agent that foldloop has spawned has one job, and a prompt with all that it needs.
    const repository = process.env.FOLDLOOP_ROLE
      ? undefined
      : await findRepository(String(cwd)).catch((error: unknown) =>
          error instanceof ExpectedError ? undefined : Promise.reject(error),
        );
    const reply = repository && (await hook(repository, String(session)));
    if (reply) say(JSON.stringify(reply));
  } catch (error) {
    note(inert(`foldloop: ${messageOf(error)}`));
  }
  return EXIT.fine;
}

export const sessionStart = (): Promise<ExitCode> => answer(start);
export const sessionStop = (): Promise<ExitCode> => answer(stop);
