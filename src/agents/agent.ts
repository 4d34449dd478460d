import type { Agent } from "../settings/roles.ts";
import type { CollabRole, Role } from "../settings/vocabulary.ts";
import type { Environment } from "../system/process.ts";
import type { Usage } from "./meter.ts";
import type { Session } from "./sessions.ts";

/** Where the files that the person attached are, inside `cwd`. */
export const INPUT_FOLDER = ".foldloop-input";

export interface AgentRequest {
  agent: Agent;
  role: Role | CollabRole;
  /** The task's id. */
  task: string;
  /** `read`: no tool that writes, and none of the hooks or MCP servers of the code in `cwd`. */
  access: "read" | "write";
  prompt: string;
  /** A JSON Schema of the answer, for the CLIs that take one. The caller checks the answer either way. */
  answerSchema: Record<string, unknown>;
  cwd: string;
  /** An empty folder outside `cwd`, for files that a CLI's flags need. The caller removes it. */
  scratch: string;
  /** Already without what an agent must not see. */
  env: Environment;
  timeoutMs: number;
  /** Undefined: the adapter's own default. */
  idleMs: number | undefined;
  /** What is left under the caps. A run that passes either is stopped. */
  budgetUsd: number | undefined;
  budgetTokens?: number;
  watcher?: Watcher;
  signal: AbortSignal;
  /** What the agent does now, in a few words: "Edit src/sum.ts". */
  onAction(action: string): void;
  /** The run's transcript, a readable line at a time. */
  onLog(line: string): void;
}

/** Hears what one run spends. */
export interface Watcher {
  /**
   * Called just before the program starts, and with each new total. Undefined takes the run back: it was turned away
   * before it spent anything.
   */
  onUsage(usage: Usage | undefined, session?: Session): void;
  /** Whether other runs have meanwhile used up the budget that this one was given. */
  isOverCap(): boolean;
}

export type Ending =
  /** `answer` is the JSON object that it gave, if any; `text` is its closing words. */
  | { kind: "finished"; answer: Record<string, unknown> | undefined; text: string }
  /** This run went wrong: a crash, a deadline, silence. */
  | { kind: "failed"; reason: string }
  /** `resetsAt` is in epoch milliseconds. */
  | { kind: "usage-limit"; reason: string; resetsAt: number | undefined }
  /** `isUnknown`: the model replied, and then came an error of no known class, which may yet be the work's own. */
  | { kind: "outage"; reason: string; isUnknown?: boolean }
  /** Only the person can help: not installed, logged out, no credit, an unknown model, or unsafe tools on offer. */
  | { kind: "unusable"; reason: string; next: string }
  | { kind: "over-budget" }
  | { kind: "stopped" };

export interface AgentResult {
  ending: Ending;
  usage: Usage;
}
