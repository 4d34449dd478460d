import { requireInstalled } from "../engine/calls/cooldown.ts";
import { type AgentCall, type AgentReply, runAgentTwice } from "../engine/calls/run-agent.ts";
import { type Engine, namedContext } from "../engine/engine.ts";
import type { JobContext } from "../jobs/job.ts";
import { agentsFor } from "../settings/roles.ts";

/** The name under which events and logs show work that belongs to no one task. */
export const VISION = "vision";

export const visionContext = (engine: Engine): JobContext => namedContext(engine, VISION);

type Question<T> = Omit<AgentCall<T>, "key" | "agent" | "role"> & { role: "planner" | "scorer" };

/** Asks a role that only reads, and once more if its run fails or `objection` finds fault with its answer. */
export async function askTwice<T>(
  engine: Engine,
  question: Question<T>,
  objection?: (answer: T) => string | undefined,
): Promise<AgentReply<T>> {
  requireInstalled(engine, [question.role]);
  const [agent] = agentsFor(engine.settings, question.role);
  if (!agent) return { failure: `no agent is named as the ${question.role}` };
  return runAgentTwice(engine, visionContext(engine), { ...question, key: undefined, agent }, objection);
}
