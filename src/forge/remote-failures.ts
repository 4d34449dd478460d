// Reads why git could not talk to a remote.
import type { GitResult } from "../system/git.ts";
import { oneLine, tail } from "../system/text.ts";
import { withoutCredentials } from "./address.ts";

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

const LOCAL = /^(?!remote:).*(No space left on device|Disk quota exceeded|Unable to create '.+\.lock': File exists)/m;
const LOGIN = anyOf(
  "Authentication (failed|required)|could not read (Username|Password)|unable to get password|Authorization error",
  "(returned error:|HTTP) 40[13]|repository (.* )?not found|credentials for .* not found",
  "Permission denied \\(|Host key verification failed|Too many authentication failures",
);
const REFUSAL = anyOf(
  "(returned error:|HTTP) (3\\d\\d|4(?!08|29)\\d\\d)|does not appear to be a git repository|SSL certificate problem",
  "certificate verification failed",
);
const OUTAGE = anyOf(
  "unable to access|Could not resolve|Connection (refused|reset|timed out|closed)|timed out|Network is unreachable",
  "No route to host|unable to connect|unable to look up|RPC failed|early EOF|unexpected disconnect|hung up unexpectedly",
  "Broken pipe|dial tcp|i/o timeout|: EOF$|Server error|is this a git repository\\?",
);

/** `local` is a problem on this machine. A `login` failure may pass with other credentials. */
export function classify({
  exitCode,
  stdout,
  stderr,
  timedOut,
}: GitResult): "local" | "login" | "refusal" | "outage" | undefined {
  if (exitCode === 0) return undefined;
  if (timedOut) return "outage";
  // A hook may print anything.
  if (/^!\t.*rejected\]/m.test(stdout.toString("utf8"))) return "refusal";
  if (LOCAL.test(stderr)) return "local";
  if (LOGIN.test(stderr)) return "login";
  return !REFUSAL.test(stderr) && stderr.split("\n").some((line) => OUTAGE.test(line)) ? "outage" : "refusal";
}

export function gitMessage({ stdout, stderr }: GitResult): string {
  const rejections = [...stdout.toString("utf8").matchAll(/^!\t.*\t(.*)$/gm)].map(([, why]) => why);
  const lines = stderr.split("\n").filter((line) => !/^(hint:|error: failed to push some refs)/.test(line));
  const said = [...lines.map((line) => line.replace(/^(remote|fatal):/, "")), ...rejections].join("\n");
  return tail(oneLine(withoutCredentials(said), Number.POSITIVE_INFINITY), 800);
}
