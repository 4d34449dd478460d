import { NO_LADDER, prompted } from "../engine/turns.ts";
import { onGitHub } from "../forge/support/host.ts";

export const triaged = (kind, holds, substance = "It says nothing when it is asked twice.") => ({
  answer: { class: kind, holds, substance },
});

/** A project whose origin is a fresh host. `settings.forge` adds to the host's own. */
export async function withHost(project, { on = onGitHub, script, files, settings: { forge, ...settings } = {} } = {}) {
  const host = await on(project.create({ script, files }));
  project.settings({ ...NO_LADDER, ...settings, forge: { ...host.settings, ...forge } });
  return host;
}

/** The same, with the task `hello` approved and in its pull request. */
export async function inReview(project, options) {
  const host = await withHost(project, options);
  await project.addTask("hello", prompted()).runUntilIdle();
  const { code, stderr } = await project.foldloop("approve", "hello");
  if (code !== 0) throw new Error(stderr);
  const [pull] = await host.pulls();
  return { host, pull };
}

/** What a pull request from this branch shows. */
export async function filesOf(host, branch) {
  return (await host.git("diff", "--name-only", `main...${branch}`)).split("\n");
}
