import type { Agent } from "../settings/roles.ts";
import type { Settings } from "../settings/schema.ts";
import { GIT_LOCATION } from "../system/git.ts";
import type { Environment } from "../system/process.ts";
import type { Repository } from "../system/repository.ts";

const FORGE_TOKEN = /^(GH|GITHUB|GITEA|FORGEJO|GITLAB)_(\w+_)?(TOKEN|PAT)$/;

function without(withheld: (name: string) => boolean): Environment {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !withheld(name)));
}

/** For `setup`, `up`, `down` and rungs, which run code that an agent wrote. */
export function commandEnvironment(_repository: Repository, _settings: Settings): Environment {
  return without((name) => FORGE_TOKEN.test(name) || GIT_LOCATION.test(name) || name === "NODE_TEST_CONTEXT");
}

export function agentEnvironment(repository: Repository, settings: Settings, _agent: Agent): Environment {
  return commandEnvironment(repository, settings);
}
