// `foldloop verify` on a branch of a throwaway project.
import { expect } from "vitest";

/** Commits files on the branch `change`, which it makes from HEAD if need be. A null removes a file. */
export function change(project, files) {
  if (project.git("branch", "--show-current") === "main") project.git("switch", "-qc", "change");
  return project.commit("Change", files);
}

/** `said` is every sentence, one to a line. */
export async function verify(project, ...flags) {
  const { code, stdout, stderr } = await project.foldloop("verify", "--json", ...flags);
  expect(stdout, stderr).not.toBe("");
  const { verdict, sentences } = JSON.parse(stdout);
  expect(code).toBe(verdict === "failed" ? 1 : 0);
  return { verdict, said: sentences.join("\n"), stderr };
}

/** Verifies, and requires a verdict and a sentence for each pattern. */
export async function expectVerdict(project, verdict, ...patterns) {
  const result = await verify(project);
  expect(result.verdict, `${result.said}\n${result.stderr}`).toBe(verdict);
  for (const pattern of patterns) expect(result.said).toMatch(pattern);
  return result;
}

/** A shell line that adds a line to a file outside the repository, to count runs by. */
export function tally(name, what = "x") {
  return `echo ${what} >> "$HOME/${name}"`;
}

export const COUNTED = { name: "test", run: `${tally("runs")}; node --test`, tests: true };
export const WITH_ONLY = { ...COUNTED, only: `${tally("quick", "{files}")}; node --test {files}` };
