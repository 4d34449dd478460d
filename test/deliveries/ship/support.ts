import path from "node:path";
import { globSync } from "tinyglobby";
import { prompted } from "../../engine/turns.ts";
import { withHost } from "../../pulls/support.ts";
import { adds, eventually } from "../../support/project.ts";

/** A shell line that adds to the list of what was done to production. */
export const logs = (project, words) => `echo "${words}" >> ${project.path("../production.log")}`;
export const logged = (project) => project.lines("../production.log");

/** A service whose deploy and rollback only say that they ran. */
export const service = (project, name, more = {}) => ({
  name,
  deploy: logs(project, `deploy ${name}`),
  rollback: logs(project, `rollback ${name}`),
  ...more,
});

/** A project in ship mode with these tasks, which add a module each. With no ladder they are `unproved`, and ship as that. */
export async function shipping(project, ids, { on, files, script, settings, ship } = {}) {
  const all = { ci: "none", auto: ["proved", "unproved"], services: [service(project, "api")], ...ship };
  const writers = Object.fromEntries(ids.map((id) => [`writer ${id}`, adds(id)]));
  const host = await withHost(project, {
    on,
    files,
    script: { ...writers, ...script },
    settings: { delivery: "ship", ship: all, ...settings },
  });
  for (const id of ids) project.addTask(id, prompted());
  return host;
}

export const folders = (project) =>
  Object.fromEntries(
    globSync("[1-9]-*/*.md", { cwd: project.path("todos") }).map((file) => [
      path.basename(file, ".md"),
      Number(file[0]),
    ]),
  );

export const states = async (host) => (await host.pulls()).map(({ state }) => state);

export const checkpoint = (project) => JSON.parse(project.read(".git/foldloop/checkpoint.json")).ship;

/** A shell line that waits for `project.release(name)`. */
export const holds = (project, name) =>
  `touch ${project.path(`../${name}.reached`)}; while [ -d ${project.home} ] && [ ! -e ${project.path(`../${name}`)} ]; do sleep 0.05; done`;

/** Runs the loop until a hold is reached, and kills the loop alone. */
export async function killAt(project, name) {
  const { child, ended } = project.start("run", "--until-idle");
  await eventually(`the hold ${name}`, () => project.exists(`../${name}.reached`));
  child.kill("SIGKILL");
  await ended;
}
