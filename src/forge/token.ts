import os from "node:os";
import { type Environment, runProcess } from "../system/process.ts";
import { ForgeRefusal } from "./forge.ts";
import type { ForgeLocation } from "./location.ts";

export interface Token {
  value: string;
  /** Where it came from, for messages. */
  source: string;
}

type Site = Pick<ForgeLocation, "dialect" | "url">;

const GITHUB = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GH_DEADLINE_MS = 15_000;

/** The variables whose token is meant for this host, in order. */
export function usualVariables({ dialect, url }: Site, env: Environment): string[] {
  const { host } = new URL(url);
  if (dialect === "gitea")
    return [...(host === "codeberg.org" ? ["CODEBERG_TOKEN"] : []), "GITEA_TOKEN", "FORGEJO_TOKEN"];
  // GH_TOKEN is github.com's, unless an Actions runner or gh's own setting for ghe.com says whose it is.
  const named = env.GH_HOST?.endsWith(".ghe.com") ? env.GH_HOST : undefined;
  const home = URL.parse(env.GITHUB_SERVER_URL ?? "")?.host ?? named ?? "github.com";
  return [...(host === "github.com" ? [] : ENTERPRISE), ...(host === home ? GITHUB : [])];
}

async function askGh(host: string): Promise<string | undefined> {
  const lines: string[] = [];
  const { exitCode } = await runProcess({
    command: ["gh", "auth", "token", "--hostname", host],
    cwd: os.tmpdir(),
    // gh would hand back one of these, whichever host it is for.
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => ![...GITHUB, ...ENTERPRISE].includes(name))),
    timeoutMs: GH_DEADLINE_MS,
    onLine: (line, stream) => stream === "stdout" && lines.push(line),
  });
  return exitCode === 0 ? lines.join("\n").trim() : undefined;
}

/** A named variable is the only source: another token would act as someone else. No token is put in the environment. */
export async function findToken(site: Site, tokenEnv: string | undefined): Promise<Token> {
  const { host } = new URL(site.url);
  const names = tokenEnv ? [tokenEnv] : usualVariables(site, process.env);
  const name = names.find((candidate) => process.env[candidate]?.trim());
  const mayAskGh = !tokenEnv && site.dialect === "github";
  const value = name ? process.env[name]?.trim() : mayAskGh ? await askGh(host) : undefined;
  const source = name ?? "`gh auth token`";
  if (!value) {
    const login = `run \`gh auth login${host === "github.com" ? "" : ` --hostname ${host}`}\``;
    const ways = [names[0] ? `Set ${names[0]}` : "Name its variable as `forge.tokenEnv`", ...(mayAskGh ? [login] : [])];
    throw new ForgeRefusal(`There is no token for ${host}.`, `${ways.join(", or ")}.`);
  }
  // Otherwise `fetch` would refuse the header, and quote it.
  if (!/^[!-~]+$/.test(value)) {
    throw new ForgeRefusal(
      `The value of ${source} is not a token: it has spaces or special characters.`,
      "Set it again.",
    );
  }
  return { value, source };
}
