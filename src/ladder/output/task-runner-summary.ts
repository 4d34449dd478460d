// Tells from a task runner's first and last lines whether it ran every package.
import type { Gap } from "../reading.ts";

export class TaskRunnerSummary {
  stopped: Gap | undefined;
  private turbo = { packages: Number.POSITIVE_INFINITY, script: "", passed: 0, begun: 0, wentOn: false };
  private pnpm = { packages: Number.POSITIVE_INFINITY, ended: 0 };

  /** Takes a line of one task, without its prefix. */
  task(text: string): void {
    if (text === "Done" || text === "Failed") this.pnpm.ended++;
    if (text.endsWith("with error, but continuing...")) this.turbo.wentOn = true;
  }

  /** Takes a line of the runner's own, and gives the tasks that it calls failed. */
  line(text: string): string[] {
    const running = /^ *• Running (\S+) in (\d+) packages?$/.exec(text);
    const tasks = /^ *Tasks: +(\d+) successful, (\d+) total$/.exec(text);
    const failed = /^ *Failed: +(\S+#.*)$/.exec(text)?.[1]?.split(", ");
    const scope = /^Scope: (?:all )?(\d+) .*workspace projects$/.exec(text);
    this.task(text);
    if (running) Object.assign(this.turbo, { script: running[1], packages: Number(running[2]) });
    else if (tasks) Object.assign(this.turbo, { passed: Number(tasks[1]), begun: Number(tasks[2]) });
    else if (scope) this.pnpm = { packages: Number(scope[1]), ended: 0 };
    else if (failed && !this.turboRanAll(failed)) {
      this.stopped = { why: "turbo stopped at the first red task", fix: "add `--continue` to turbo" };
    } else if (text.includes("ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL") && this.pnpm.ended < this.pnpm.packages) {
      this.stopped = { why: "pnpm stopped at the first red package", fix: "add `--no-bail` to pnpm" };
    } else if (/^\[INFO\] \S.* \.+ SKIPPED$/.test(text)) {
      this.stopped = { why: "Maven skipped modules after a red one", fix: "add `-Dmaven.test.failure.ignore`" };
    }
    return failed ?? [];
  }

  /** Turbo's total counts only the tasks that it began, so it cannot show those that it never did. */
  private turboRanAll(failed: readonly string[]): boolean {
    const { packages, script, passed, begun, wentOn } = this.turbo;
    if (passed + failed.length < begun) return false;
    return wentOn || (failed.length >= packages && failed.every((task) => task.endsWith(`#${script}`)));
  }
}
