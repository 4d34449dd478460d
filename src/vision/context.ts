import type { JobContext } from "../jobs/job.ts";
import { agentsFor } from "../settings/roles.ts";
import { requireInstalled } from "../stages/absence.ts";
import { type Consultation, type Counsel, consult } from "../stages/consult.ts";
import { type Engine, logDirOf } from "../stages/engine.ts";
import type { Part } from "../stages/prompt.ts";

/** As events and logs name what belongs to no one task. */
export const VISION = "vision";

export function visionContext({ repository, settings, emit, signal }: Engine): JobContext {
  return { repository, settings, emit, signal, task: VISION, logDir: logDirOf(repository, VISION) };
}

type Question<T> = Omit<Consultation<T>, "key" | "agent" | "role"> & { role: "planner" | "scorer" };

/** Asks a role that only reads, and once more if its run fails or `objection` finds fault with its answer. */
export async function askTwice<T>(
  engine: Engine,
  question: Question<T>,
  objection: (answer: T) => string | undefined = () => undefined,
): Promise<Counsel<T>> {
  requireInstalled(engine, [question.role]);
  const [agent] = agentsFor(engine.settings, question.role);
  if (!agent) return { failure: `no agent is named as the ${question.role}` };
  const once = async (more: Part[]): Promise<Counsel<T>> => {
    const counsel = await consult(engine, visionContext(engine), {
      ...question,
      parts: [...question.parts, ...more],
      key: undefined,
      agent,
    });
    const failure = "failure" in counsel ? undefined : objection(counsel.answer);
    return failure ? { failure } : counsel;
  };
  const first = await once([]);
  if (!("failure" in first)) return first;
  engine.emit({ type: "result", task: VISION, good: false, message: `${first.failure}; trying once more` });
  return once([["Your last answer could not be used", first.failure]]);
}
