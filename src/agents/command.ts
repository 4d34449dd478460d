import { stripVTControlCharacters } from "node:util";
import { EXIT } from "../system/errors.ts";
import type { Adapter, Launch } from "./adapter.ts";
import type { AgentEnding, AgentRequest } from "./agent.ts";
import { finished, TextTail, trailingJson } from "./answer.ts";
import { because } from "./failures.ts";
import { type JsonObject, numberAt } from "./json.ts";
import type { Progress } from "./progress.ts";

function commandLine(agent: AgentRequest["agent"]): string[] {
  return agent.kind === "command" ? agent.run : [];
}

function launch(request: AgentRequest, progress: Progress): Launch {
  const { agent } = request;
  const stdout = new TextTail();
  let text = "";
  let closing: JsonObject | undefined;
  return {
    command: commandLine(agent),
    input: request.prompt,
    read(lines, stream): void {
      if (stream === "stdout") stdout.add(`${lines}\n`);
      progress.log(lines);
      progress.reportActions(lines.slice(0, 4000).match(/^[ \t]*\p{L}.*/gmu) ?? []);
    },
    ending(exitCode, lastOutput): AgentEnding | undefined {
      const { usage: _usage, ...answer } = closing ?? {};
      if (exitCode === 0) return finished(text, closing && answer);
      if (exitCode !== EXIT.later) return undefined;
      const reason = because(`${agent.name} asked to be tried later`, lastOutput.split("\n").at(-1) ?? "");
      return { kind: "usage-limit", reason, resetsAt: undefined };
    },
    // A run that is cut off may have stated its cost so far, too.
    close(): void {
      text = stripVTControlCharacters(stdout.text);
      closing = trailingJson(text);
      const tokens = Math.round(numberAt(closing, "usage.tokens") ?? 0);
      progress.spending.stated = { tokens, usd: numberAt(closing, "usage.usd") };
    },
  };
}

/** Any program: the prompt on stdin, and the answer at the end of stdout. */
export const command: Adapter = {
  install: "Check this agent's `run` in foldloop.yaml. A relative path is taken from the task's worktree.",
  isPlainText: true,
  program: (agent) => commandLine(agent)[0] ?? "",
  launch,
};
