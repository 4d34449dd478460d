import { type ExitCode, Trouble } from "../system/trouble.ts";
import { drive } from "./drive.ts";
import { openProject } from "./project.ts";

export default async function run(options: { untilIdle?: boolean; maxTasks?: string }): Promise<ExitCode> {
  if (options.maxTasks !== undefined && !/^[1-9]\d*$/.test(options.maxTasks)) {
    throw new Trouble(
      `--max-tasks takes a whole number above zero, not "${options.maxTasks}".`,
      "For example: foldloop run --max-tasks 5",
    );
  }
  const maxTasks = options.maxTasks === undefined ? undefined : Number(options.maxTasks);
  return drive(await openProject(), { until: options.untilIdle ? "idle" : "stopped", maxTasks });
}
