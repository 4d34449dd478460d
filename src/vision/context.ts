import { requireInstalled } from "../engine/calls/cooldown.ts";
import type { Part } from "../engine/calls/prompt.ts";
import { type AgentCall, type AgentReply, runAgent } from "../engine/calls/run-agent.ts";
import { type Engine, logDirOf } from "../engine/engine.ts";
import type { JobContext } from "../jobs/job.ts";
import { agentsFor } from "../settings/roles.ts";

/** As events and logs name what belongs to no one task. */
export const VISION = "vision";

export function visionContext({ repository, settings, emit, signal }: Engine): JobContext {
  return { repository, settings, emit, signal, task: VISION, logDir: logDirOf(repository, VISION) };
}

type Question<T> = Omit<AgentCall<T>, "key" | "agent" | "role"> & { role: "planner" | "scorer" };

/** Asks a role that only reads, and once more if its run fails or `objection` finds fault with its answer. */
export async function askTwice<T>(
  engine: Engine,
  question: Question<T>,
  objection: (answer: T) => string | undefined = () => undefined,
): Promise<AgentReply<T>> {
  requireInstalled(engine, [question.role]);
  const [agent] = agentsFor(engine.settings, question.role);
  if (!agent) return { failure: `no agent is named as the ${question.role}` };
  const once = async (more: Part[]): Promise<AgentReply<T>> => {
    const reply = await runAgent(engine, visionContext(engine), {
      ...question,
      parts: [...question.parts, ...more],
      key: undefined,
      agent,
    });
    const failure = "failure" in reply ? undefined : objection(reply.answer);
    return failure ? { failure } : reply;
  };
  const first = await once([]);
  if (!("failure" in first)) return first;
  engine.emit({ type: "result", task: VISION, good: false, message: `${first.failure}; trying once more` });
  return once([["Your last answer could not be used", first.failure]]);
}
