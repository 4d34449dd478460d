import { type ExitCode, ExpectedError } from "../system/errors.ts";
import { drive } from "./drive.ts";
import { say } from "./print.ts";
import { openProject } from "./project.ts";

interface Options {
  untilIdle?: boolean;
  maxTasks?: string;
  board?: boolean;
  port?: string;
}

export default async function run(options: Options): Promise<ExitCode> {
  if (options.maxTasks !== undefined && !/^[1-9]\d*$/.test(options.maxTasks)) {
    throw new ExpectedError(
      `--max-tasks takes a whole number above zero, not "${options.maxTasks}".`,
      "For example: foldloop run --max-tasks 5",
    );
  }
  if (options.port !== undefined && !options.board)
    throw new ExpectedError("--port is the web board's port.", "Add --board, or leave --port out.");
  const maxTasks = options.maxTasks === undefined ? undefined : Number(options.maxTasks);
  const project = await openProject();
  const web = options.board ? await import("./serve.ts") : undefined;
  const server = await web?.serveBoard(project, web.portFrom(options.port));
  if (server) say(server.url);
  try {
    return await drive(project, { until: options.untilIdle ? "idle" : "stopped", maxTasks });
  } finally {
    await server?.close();
  }
}
