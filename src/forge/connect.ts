import path from "node:path";
import type { ForgeSettings } from "../settings/schema.ts";
import type { Repository } from "../system/repository.ts";
import { knownDialect } from "./address.ts";
import { Cache } from "./cache.ts";
import { checksBy } from "./checks.ts";
import { type Forge, ForgeRefusal } from "./forge.ts";
import { Outage } from "./outage.ts";
import { findPlace, type Place } from "./place.ts";
import { GitRemote } from "./remote.ts";
import type { RestForge } from "./rest-forge.ts";
import { findToken, type Token } from "./token.ts";
import type { Line } from "./transport.ts";

export interface Connection {
  forge: Forge;
  remote: GitRemote;
}

export interface Session {
  place: Place;
  token: Token;
  forge: RestForge;
}

const DEADLINE_MS = 30_000;
/** What GitHub asks for, against its secondary rate limit. */
const GITHUB_WRITE_GAP_MS = 1000;
/** After this the remote and the token are looked up again, since gh renews its token and people log in. */
const SESSION_MS = 10 * 60_000;
const FAILURE_MS = 3000;

export function lineFor({ cacheDir }: Repository, deadlineMs = DEADLINE_MS): Line {
  return { cache: new Cache(path.join(cacheDir, "forge")), outage: new Outage(), deadlineMs, writeGapMs: 0 };
}

export async function openSession(repository: Repository, settings: ForgeSettings, line: Line): Promise<Session> {
  const place = await findPlace(repository, settings, line);
  const token = await findToken(place, settings.tokenEnv);
  const writeGapMs = knownDialect(place.url) === "github" ? GITHUB_WRITE_GAP_MS : line.writeGapMs;
  const api = new (await import("./api.ts")).Api(place, token, { ...line, writeGapMs });
  if (place.dialect === "github") return { place, token, forge: new (await import("./github.ts")).GitHub(api) };
  return { place, token, forge: new (await import("./gitea.ts")).Gitea(api, line) };
}

/** Nothing is looked up or loaded until the first call. */
export function connect(repository: Repository, settings: ForgeSettings, line = lineFor(repository)): Connection {
  let current: { session: Promise<Session>; until: number } | undefined;
  const session = (): Promise<Session> => {
    if (current && Date.now() < current.until) return current.session;
    const next = { session: openSession(repository, settings, line), until: Date.now() + SESSION_MS };
    next.session.catch(() => {
      next.until = Date.now() + FAILURE_MS;
    });
    current = next;
    return next.session;
  };
  const tokenFor = async (origin: string): Promise<string | undefined> => {
    try {
      const { place, token } = await session();
      return new URL(place.url).origin === origin ? token.value : undefined;
    } catch (error) {
      if (error instanceof ForgeRefusal) return undefined;
      throw error;
    }
  };
  const lazy = <Name extends keyof Forge>(name: Name): Forge[Name] =>
    (async (...args: unknown[]) => {
      const { forge } = await session();
      const owner = (name in forge.ci ? forge.ci : forge) as Forge;
      return Reflect.apply(owner[name], owner, args);
    }) as Forge[Name];
  return {
    remote: new GitRemote(repository, settings.remote, line, tokenFor),
    forge: {
      ...checksBy(lazy),
      self: lazy("self"),
      mayWrite: lazy("mayWrite"),
      openPulls: lazy("openPulls"),
      pull: lazy("pull"),
      pullsFrom: lazy("pullsFrom"),
      openPull: lazy("openPull"),
      editPull: lazy("editPull"),
      closePull: lazy("closePull"),
      pullComments: lazy("pullComments"),
      mergeRules: lazy("mergeRules"),
      mergeState: lazy("mergeState"),
      verdicts: lazy("verdicts"),
      merge: lazy("merge"),
      updateBranch: lazy("updateBranch"),
      enqueue: lazy("enqueue"),
      dequeue: lazy("dequeue"),
      issues: lazy("issues"),
      issue: lazy("issue"),
      issueComments: lazy("issueComments"),
      issueHistory: lazy("issueHistory"),
      comment: lazy("comment"),
      addLabel: lazy("addLabel"),
      removeLabel: lazy("removeLabel"),
      closeIssue: lazy("closeIssue"),
    },
  };
}
