// Adds what one agent needs to the fence of its job: its program, its own folders and its login.

import fs from "node:fs";
import path from "node:path";
import type { FenceRequest } from "../fence/rules.ts";
import { isFile } from "../system/files.ts";
import { isWithin, realPath } from "../system/paths.ts";
import { ADAPTERS } from "./adapters.ts";
import type { AgentRequest } from "./agent.ts";
import { lendOwnFiles } from "./own-files.ts";
import { findProgram } from "./programs.ts";

const SYNC_MS = 250;

/** A program and what it was installed with, which may lie where the fence hides things. */
function installOf(file: string): string[] {
  const real = realPath(file);
  const packages = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
  return [...(packages ? [packages] : []), file, real];
}

function programFiles({ agent, env, cwd }: AgentRequest): string[] {
  const found = findProgram(ADAPTERS[agent.kind].program(agent), env, cwd);
  const given = "run" in agent ? agent.run.filter((word) => path.isAbsolute(word) && isFile(word, "read")) : [];
  return [...(found ? [found] : []), ...given].flatMap(installOf).filter((file) => !isWithin(cwd, file));
}

/** The request as it is to run. `close` must be called once the agent has ended. */
export function withinFence(request: AgentRequest): { request: AgentRequest; close(): void } {
  const { fence, agent, env, cwd, scratch } = request;
  if (!fence) return { request, close() {} };
  const own = ADAPTERS[agent.kind].ownFiles?.(env, agent);
  const lent = own && lendOwnFiles(own, request.ownHome ?? fs.mkdtempSync(path.join(fence.scratch, "home-")));
  const timer = lent && setInterval(lent.syncLogins, SYNC_MS);
  // A built-in agent that only reads has no use for a worktree that it can write.
  const isReadOnly = own !== undefined && request.access === "read";
  const inside: FenceRequest = {
    ...fence,
    write: [...fence.write.filter((folder) => !(isReadOnly && folder === cwd)), scratch],
    read: [...fence.read, ...programFiles(request), ...(isReadOnly ? [cwd] : [])],
    own: lent?.rules,
    isSecret: (name, value) =>
      !agent.passEnv.includes(name) && !own?.variables.test(name) && fence.isSecret(name, value),
  };
  return {
    request: { ...request, fence: inside, outside: lent?.outside },
    close(): void {
      clearInterval(timer);
      lent?.close();
    },
  };
}
