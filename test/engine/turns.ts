import { adds, eventually, WORDS } from "../support/project.ts";

export const HELLO = adds("hello");
/** Mends the old failure and breaks the other test, so the counts match. */
export const SWAP = adds("hello", {
  "src/words.js": WORDS.replace("s[1]", "s[0]").replace("toUpperCase", "toLowerCase"),
});
export const MENDED = adds("hello", { "src/words.js": WORDS });
export const finding = (severity, message = "It hides its purpose.") => ({
  answer: { findings: [{ severity, file: "src/hello.js", message }] },
});

/** A task that needs no expander. */
export const prompted = (keys = "") => `---\n${keys}\n---\nSay hello.\n\n## Apply Prompt\nAdd it.\n`;
/** For tests that are not about the ladder: with no rung, a task costs a fraction of the time, and ends `unproved`. */
export const NO_LADDER = { verify: [] };

export const roles = (project, task) => project.calls(undefined, task).map(({ role }) => role);
export const reached = (project, hold) =>
  eventually(`the agent to reach ${hold}`, () => project.exists(`../${hold}.reached`));
export const arrives = (project, id, folder) =>
  eventually(`${id} in ${folder}`, () => project.exists(`todos/${folder}/${id}.md`));
export const filesOn = (project, branch) => project.git("diff", "--name-only", `main...${branch}`).split("\n");

/** A project whose one task, `hello`, has been through the loop. */
export async function withReadyTask(project, { settings = NO_LADDER, script } = {}) {
  await project.create({ settings, script }).addTask("hello", prompted()).runUntilIdle();
  return project.task("hello");
}

export function commitOn(project, branch, files) {
  project.git("switch", "-q", branch);
  const commit = project.commit("By hand", files);
  project.git("switch", "-q", "main");
  return commit;
}
