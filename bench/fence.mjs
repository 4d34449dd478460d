// What the fence adds to the start of a process: building its rules, and bubblewrap's own work.
import path from "node:path";
import { buildSync } from "esbuild";
import { median, Project, ROOT, SCRATCH } from "./support.mjs";

const STARTS = 100;

export async function* fence() {
  const outfile = path.join(SCRATCH, "starts.cjs");
  const define = { "import.meta.url": "__filename" };
  buildSync({
    entryPoints: [path.join(ROOT, "bench/starts.mjs")],
    bundle: true,
    platform: "node",
    define,
    outfile,
    logLevel: "error",
  });
  const project = new Project();
  // A home folder with keys to hide, since each costs a mount.
  project.sh(
    "cd ~ && mkdir -p .ssh .aws .gnupg .docker .kube .config/gh .claude .codex && echo _auth=made-up > .npmrc",
  );
  const cpu = (how) => project.cpu([process.execPath, outfile, how, String(STARTS)]);
  const added = Array.from({ length: 5 }, () => (cpu("fenced") - cpu("bare")) / STARTS);
  yield { what: "the fence's CPU for each process", value: median(added), unit: " ms", most: 50 };
}
