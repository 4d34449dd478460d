import type { Environment } from "../system/process.ts";
import type { AgentRequest, Ending } from "./agent.ts";
import type { Progress } from "./progress.ts";
import type { SessionReader } from "./sessions.ts";

/** All that foldloop knows about one kind of agent: how to start it, and how to read what it prints. */
export interface Adapter {
  /** What to do when the program is missing. */
  install: string;
  /** The variables that make it bill an API key, in the order that it prefers them. */
  billedKeys: readonly string[];
  /** Undefined: silence is no sign of trouble. */
  idleMs: number | undefined;
  /** For a CLI that keeps its usage in files of its own. */
  readSession?: SessionReader;
  program(agent: AgentRequest["agent"]): string;
  /** An `Ending` in place of a launch refuses the run. */
  launch(request: AgentRequest, progress: Progress): Launch | Ending | Promise<Launch | Ending>;
}

export interface Launch extends Reader {
  command: string[];
  /** Added to the request's environment. An undefined value takes the variable out. */
  env?: Environment;
  input: string;
  /** It prints no events, so its lines need not be read one by one. */
  isPlainText?: boolean;
  /** Another way to start it, if `output` says that it refused this one before its model replied. */
  instead?(output: string): Launch | undefined;
}

export interface Reader {
  /** Reads one line of output, and tells `progress` what it means. With `isPlainText` it may be given several. */
  read(line: string, stream: "stdout" | "stderr"): void;
  /** How the run ended, once the program has exited by itself. Undefined: it crashed, or never said. */
  ending(exitCode: number | undefined, lastOutput: string): Ending | undefined;
  /** Called once the program has gone, however it ended, and before `ending`. */
  close?(): void;
}

export const CLI_IDLE_MS = 15 * 60_000;

export function modelFlag({ agent }: AgentRequest): string[] {
  return "model" in agent && agent.model ? ["--model", agent.model] : [];
}
