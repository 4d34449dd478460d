import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";

/** Builds the CLI for this test run alone, so that two runs, or a run and an edit, do not disturb each other. */
export default function build(project) {
  const outdir = path.resolve(`.dist-${process.pid}`);
  execFileSync(process.execPath, ["scripts/build.mjs", outdir], { stdio: "inherit" });
  project.provide("binary", path.join(outdir, "foldloop.cjs"));
  mkdirSync(path.join(outdir, "compiled"));
  return () => rmSync(outdir, { recursive: true, force: true });
}
