import { runProcess } from "../system/process.ts";
import type { AgentEnding, AgentRequest } from "./agent.ts";
import { because } from "./failures.ts";

export function noSandbox({ agent }: AgentRequest, cause: string, next: string): AgentEnding {
  return {
    kind: "unusable",
    reason: because(`The agent "${agent.name}" asks for a sandbox, which cannot work here`, cause),
    next: `${next} Or take \`sandbox: true\` off this agent.`,
  };
}

/** Everything is read-only but the worktree, the scratch folder and `writable`. The network stays open. */
export function confined({ cwd, scratch }: AgentRequest, command: string[], writable: string[] = []): string[] {
  return [
    ...["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--die-with-parent"],
    // Root would otherwise keep the right to mount it all writable again.
    ...["--cap-drop", "ALL"],
    ...[cwd, scratch, ...writable].flatMap((folder) => ["--bind", folder, folder]),
    ...["--setenv", "TMPDIR", scratch, "--chdir", cwd, "--", ...command],
  ];
}

/** Tries bubblewrap first, since its own failure would later look like the agent's. */
export async function refusalWithoutBubblewrap(request: AgentRequest): Promise<AgentEnding | undefined> {
  if (process.platform !== "linux") return noSandbox(request, "it needs bubblewrap", "Run foldloop on Linux.");
  const { cwd, env, signal } = request;
  const command = confined(request, ["/bin/sh", "-c", ":"]);
  const tried = await runProcess({ command, cwd, env, signal, timeoutMs: 30_000 });
  if (tried.ending === "stopped") return { kind: "stopped" };
  if (tried.exitCode === 0) return undefined;
  return noSandbox(request, tried.lastOutput, "Install bubblewrap, and allow it to make user namespaces.");
}
