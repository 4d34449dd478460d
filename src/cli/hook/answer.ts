import { text } from "node:stream/consumers";
import { ExpectedError, messageOf } from "../../system/errors.ts";
import { findRepository, type Repository } from "../../system/repository.ts";
import { inert, note, say } from "../print.ts";

type Hook = (repository: Repository, session: string) => Promise<object | undefined>;

export const GO_ON =
  "Run `foldloop tick`, tell the person what it did, and go on until it has nothing left. `foldloop burndown --stop` ends the burndown.";

/** Answers an event of Claude Code. It always exits with 0, since a 2 would hold the session, whatever the cause. */
export async function answerWith(hook: Hook): Promise<void> {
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
}
