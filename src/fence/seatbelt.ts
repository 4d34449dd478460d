// The fence on macOS. In a Seatbelt profile, the last rule that matches counts. None of this has run on a Mac.
import type { Confiner, PathRule } from "./fence.ts";

/** Other programs would act for the process outside the fence, as `open` and AppleScript ask them to. */
const OPENING = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  '(allow file-write* (subpath "/dev/fd") (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|ttys[0-9]+)$"))',
  "(deny appleevent-send lsopen job-creation)",
  "(deny signal)",
  "(allow signal (target same-sandbox))",
];

const OFFLINE = ['(deny network-outbound (remote ip "*:*"))', '(allow network-outbound (remote ip "localhost:*"))'];

/** Each path is a parameter, so that no name can become part of the profile. */
function profileLines({ access }: PathRule, nth: number): string[] {
  const place = `(subpath (param "P${nth}"))`;
  const socket = `network-outbound (remote unix-socket ${place})`;
  // The names in a hidden folder can still be looked up, or no path below it would resolve.
  if (access === "none") return [`(deny file-read-data file-write* ${place})`, `(deny ${socket})`];
  const writing = `(${access === "write" ? "allow" : "deny"} file-write* ${place})`;
  return [`(allow file-read-data ${place})`, writing, `(allow ${socket})`];
}

export const seatbelt: Confiner = {
  canSubstitute: false,
  wrap({ rules, isOffline }, command, _cwd, env) {
    const profile = [...OPENING, ...(isOffline ? OFFLINE : []), ...rules.flatMap(profileLines)].join("\n");
    const paths = rules.map((rule, nth) => `-DP${nth}=${rule.path}`);
    return { command: ["/usr/bin/sandbox-exec", "-p", profile, ...paths, "--", ...command], env };
  },
  advise: () => "Seatbelt cannot start inside another sandbox, such as an agent's own. Start foldloop from a terminal.",
};
