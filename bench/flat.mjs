// Whether a task costs as much at the end of a long run as at its start. It reads /proc, so it needs Linux.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { median, Project } from "./support.mjs";

const [TASKS, PART] = [1000, 100];

/** The CPU time of a process and of its children that have ended, in ms, and its memory in MB. */
function usageOf(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  const ms = 10 * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
  return { ms, memory: /VmRSS:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1024 };
}

export async function* flat() {
  const project = new Project({ settings: { limits: { ready: TASKS + 1 } } }).addLines(TASKS, "task");
  const run = project.start("run");
  const samples = [];
  for (let done = 0; done < TASKS; await sleep(200)) {
    if (run.child.exitCode !== null) throw new Error(`The run ended after ${done} tasks: ${run.said.slice(-500)}`);
    done = project.list("4-ready").length;
    if (done > 0) samples.push({ done, ...usageOf(run.child.pid) });
  }
  await run.stop();
  const [early, late] = [0, TASKS - PART].map((from) => {
    const part = samples.filter(({ done }) => done > from && done <= from + PART);
    const [first, last] = [part[0], part.findLast((one, at) => one.done !== part[at - 1]?.done)];
    return { ms: (last.ms - first.ms) / (last.done - first.done), memory: median(part.map(({ memory }) => memory)) };
  });
  for (const [what, field, unit] of [
    ["a task's time", "ms", "ms"],
    ["memory", "memory", "MB"],
  ]) {
    const detail = `${Math.round(late[field])} ${unit} against ${Math.round(early[field])} ${unit}`;
    const value = late[field] / early[field];
    yield {
      what: `${what}, in the last ${PART} of ${TASKS} tasks against the first`,
      most: 1.25,
      value,
      unit: "x",
      detail,
    };
  }
}
