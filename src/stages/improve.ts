import { Stopped } from "../jobs/job.ts";
import { openIncidents, settleIncidents } from "../memory/incidents.ts";
import { knownRules, propose } from "../memory/rules.ts";
import { agentsFor } from "../settings/roles.ts";
import type { Branch } from "../system/refs.ts";
import { clip, fenced, plural } from "../system/text.ts";
import { asTrouble, EXIT } from "../system/trouble.ts";
import { PROPOSALS } from "./answers.ts";
import { consult, OverTaskCap } from "./consult.ts";
import { type Engine, logDirOf } from "./engine.ts";
import { bullets } from "./prompt.ts";

const MAX_INCIDENTS = 10;

/** Asks for a rule after something went wrong, and only then. Whatever happens here affects no task. */
export async function improve(engine: Engine, base: Branch): Promise<void> {
  const { repository, place, settings, emit, signal } = engine;
  const incidents = openIncidents(repository.stateDir).slice(0, MAX_INCIDENTS);
  const [agent] = agentsFor(settings, "improver");
  const task = incidents.at(-1)?.task;
  if (task === undefined || !agent) return;
  let message: string | undefined;
  try {
    emit({ type: "step", task, step: "looking for a rule in what went wrong" });
    const counsel = await consult(
      engine,
      { repository, settings, emit, signal, task, logDir: logDirOf(repository, "improver") },
      {
        key: undefined,
        role: "improver",
        agent,
        commit: base.commit,
        tree: base.tree,
        files: [],
        parts: [
          [
            "What went wrong",
            incidents
              .map((one) => fenced(`A ${one.kind} in the task ${one.task}:\n${clip(one.text, 3000)}`))
              .join("\n\n"),
          ],
          ["Rules that were proposed before, and must not be again", bullets(knownRules(place).slice(-100))],
        ],
        form: PROPOSALS,
      },
    );
    const added = "answer" in counsel ? propose(place, counsel.answer.proposals.slice(0, 3)) : 0;
    if (added > 0) message = `${plural(added, "rule")} proposed: see \`foldloop rules\`.`;
    if ("failure" in counsel) message = `The improver could not run: ${counsel.failure}`;
  } catch (error) {
    const trouble = asTrouble(error);
    // The incidents wait for a better time.
    if (error instanceof Stopped || error instanceof OverTaskCap || trouble?.exitCode === EXIT.later) return;
    if (!trouble) throw error;
    message = `The improver could not run: ${trouble.message}`;
  }
  settleIncidents(
    repository.stateDir,
    incidents.map(({ id }) => id),
  );
  if (message) emit({ type: "notice", message });
}
