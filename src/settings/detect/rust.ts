import { type DetectedCheck, type ProjectFiles, readData, type Stack, valueAt } from "./survey.ts";

const MAY_NAME_CLIPPY =
  /^(Cargo\.toml|Makefile|[jJ]ustfile|rust-toolchain\.toml|\.gitlab-ci\.yml|\.github\/workflows\/.*)$/;

export function detectRust(survey: ProjectFiles): Stack {
  const notes: string[] = [];
  const all = valueAt(readData(survey, "Cargo.toml", notes), "workspace") ? " --workspace" : "";
  const usesClippy = survey.paths.some(
    (file) => /^\.?clippy\.toml$/.test(file) || (MAY_NAME_CLIPPY.test(file) && survey.read(file)?.includes("clippy")),
  );
  // Clippy does all that `cargo check` does.
  const flags = `${all} --all-targets --message-format short`;
  const compiles: DetectedCheck = usesClippy
    ? { purpose: "lint", run: `cargo clippy${flags}` }
    : { purpose: "types", run: `cargo check${flags}` };
  const isReadable = notes.length === 0;
  return {
    language: "Rust",
    program: "cargo",
    manifest: "Cargo.toml",
    setup: isReadable ? `cargo fetch${survey.isCommitted("Cargo.lock") ? " --locked" : ""}` : undefined,
    checks: isReadable ? [compiles, { purpose: "test", run: `cargo test${all} --no-fail-fast` }] : [],
    makes: ["target/"],
    notes,
  };
}
