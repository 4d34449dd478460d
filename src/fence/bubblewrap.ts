// The fence on Linux. The flags are those of bwrap(1), and all of them are in release 0.4.

import fs from "node:fs";
import path from "node:path";
import { bestEffort } from "../system/cache.ts";
import { isFile } from "../system/files.ts";
import type { Confiner, PathRule } from "./fence.ts";

const ISOLATION = [
  ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
  // Through /proc, another process would give away its environment and its view of the files.
  ...["--unshare-user-try", "--unshare-pid", "--unshare-ipc"],
  // Root would otherwise keep the right to mount it all writable again.
  ...["--cap-drop", "ALL"],
];

/** These choose code for the loader, and may point into the worktree. So bubblewrap itself must not start with them. */
const FOR_THE_LOADER = /^(LD_|GCONV_PATH$)/;

const isFolder = (file: string): boolean => bestEffort(() => fs.statSync(file).isDirectory()) === true;

function mount({ path: file, access, from = file }: PathRule): string[] {
  if (access !== "none") return [access === "write" ? "--bind" : "--ro-bind", from, file];
  // A device on a mount that allows none cannot be opened.
  return isFolder(file) ? ["--tmpfs", file] : ["--ro-bind", "/dev/null", file];
}

/** It is looked for on foldloop's own PATH, since a job's PATH may lead into the worktree. */
function program(): string {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return (
    folders.map((folder) => path.join(folder, "bwrap")).find((file) => isFile(file, "run")) ?? "/nonexistent/bwrap"
  );
}

const INSTALLERS = [
  ["/usr/bin/apt-get", "apt-get install"],
  ["/usr/bin/dnf", "dnf install"],
  ["/usr/bin/pacman", "pacman -S"],
  ["/usr/bin/zypper", "zypper install"],
  ["/sbin/apk", "apk add"],
] as const;

/** Kernel settings that keep a user from making namespaces: the value that forbids it, and one that allows it. */
const LIMITS = [
  ["kernel.apparmor_restrict_unprivileged_userns", "1", "0"],
  ["kernel.unprivileged_userns_clone", "0", "1"],
  ["user.max_user_namespaces", "0", "15000"],
] as const;

export const bubblewrap: Confiner = {
  canSubstitute: true,

  // There is no --die-with-parent, which would kill an agent before it has recorded what it spent.
  wrap({ rules, isOffline }, command, cwd, env) {
    const hidden = rules.filter((rule) => rule.access === "none" && isFolder(rule.path));
    const late = Object.entries(env).filter(([name, value]) => value !== undefined && FOR_THE_LOADER.test(name));
    return {
      command: [
        ...[program(), ...ISOLATION, ...(isOffline ? ["--unshare-net"] : [])],
        ...rules.flatMap(mount),
        // This comes last, since the mounts inside a hidden folder need their places made first.
        ...hidden.flatMap((rule) => ["--remount-ro", rule.path]),
        ...late.flatMap(([name, value = ""]) => ["--setenv", name, value]),
        ...["--chdir", cwd, "--", ...command],
      ],
      env: { ...env, ...Object.fromEntries(late.map(([name]) => [name, undefined])) },
    };
  },

  advise(output) {
    if (!isFile(program(), "run")) {
      const [, install] = INSTALLERS.find(([file]) => fs.existsSync(file)) ?? [];
      return `Install bubblewrap${install ? `: \`sudo ${install} bubblewrap\`` : " with your package manager"}.`;
    }
    const settingOf = (name: string): string | undefined =>
      bestEffort(() => fs.readFileSync(`/proc/sys/${name.replace(".", "/")}`, "utf8").trim());
    const [name, , allowing] = LIMITS.find(([setting, forbidding]) => settingOf(setting) === forbidding) ?? [];
    if (name) return `This system limits user namespaces. Allow them with \`sudo sysctl -w ${name}=${allowing}\`.`;
    if (/setting up uid map|RTM_NEWADDR/.test(output))
      return `AppArmor may forbid user namespaces, as on Ubuntu 24.04. Allow them with \`sudo sysctl -w ${LIMITS[0][0]}=0\`.`;
    const flags = ["seccomp", "apparmor", "systempaths"].map((name) => `--security-opt ${name}=unconfined`);
    return `bubblewrap needs user namespaces and a /proc of its own. A Docker container gets them with \`${flags.join(" ")}\`.`;
  },
};
