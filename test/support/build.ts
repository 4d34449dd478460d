import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import path from "node:path";

/** Builds the CLI for this test run alone, so that two runs, or a run and an edit, do not disturb each other. */
export default function build(project) {
  const outdir = path.resolve(`.dist-${process.pid}`);
  execFileSync(process.execPath, ["scripts/build.mjs", outdir], { stdio: "inherit" });
  project.provide("binary", path.join(outdir, "foldloop.js"));
  return () => rmSync(outdir, { recursive: true, force: true });
}
