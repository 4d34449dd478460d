// What the address of a git remote says about its host.
export type Dialect = "github" | "gitea";

export interface Address {
  /** The host's web address, with any sub-path and no slash at the end. For ssh it is a guess. */
  url: string;
  /** owner/name */
  repo: string;
  isSsh: boolean;
}

/** Other names under which these hosts take git traffic. */
const SAME_HOST: Record<string, string> = {
  "ssh.github.com": "github.com",
  "www.github.com": "github.com",
  "api.github.com": "github.com",
};

export function canonicalUrl(address: string): string {
  const url = new URL(address);
  const host = SAME_HOST[url.hostname] ?? url.host.replace(/^api\.(?=[^.]+\.ghe\.com$)/, "");
  const plain = `${url.protocol}//${host}${url.pathname.replace(/(\/api\/v[13])?\/*$/, "")}`;
  return knownDialect(plain) ? `https://${new URL(plain).hostname}` : plain;
}

/** Undefined for a local path, and for anything else that does not end in an owner and a name. */
export function parseRemote(remote: string): Address | undefined {
  const scp = remote.includes("://") ? null : /^([^/@]+@)?(\[[^\]/]+\]|[^/:]{2,}):(?!:)\/?(.+)$/.exec(remote);
  const url = URL.parse(scp ? `ssh://${scp[2]}/${scp[3]}` : remote);
  if (!url?.hostname || !/^(https?|git|ssh|git\+ssh|ssh\+git):$/.test(url.protocol)) return undefined;
  const parts = url.pathname
    .replace(/(\.git)?\/*$/, "")
    .split("/")
    .filter(Boolean);
  const repo = parts.slice(-2).join("/");
  if (!/^[\w.-]+\/[\w.-]+$/.test(repo)) return undefined;
  const isHttp = url.protocol.startsWith("http");
  const site = isHttp ? [url.origin, ...parts.slice(0, -2)].join("/") : `https://${url.hostname}`;
  return URL.canParse(site) ? { url: canonicalUrl(site), repo, isSsh: url.protocol.includes("ssh") } : undefined;
}

/** The hosts that need not be asked what they are. */
export function knownDialect(url: string): Dialect | undefined {
  const { hostname } = new URL(url);
  if (hostname === "github.com" || /^[^.]+\.ghe\.com$/.test(hostname)) return "github";
  return hostname === "codeberg.org" || hostname === "gitea.com" ? "gitea" : undefined;
}

export function apiUrl(dialect: Dialect, url: string): string {
  if (dialect === "gitea") return `${url}/api/v1`;
  return knownDialect(url) ? `https://api.${new URL(url).hostname}` : `${url}/api/v3`;
}

/** A text without the names and passwords of the addresses in it. */
export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)[^/\s]*@/g, "$1");
}
