// The loop of `run`, woken as soon as it rests. It prints the size of its heap early and late.
import { engineFor } from "../src/cli/engine.ts";
import { openProject } from "../src/cli/project.ts";
import { loop } from "../src/engine/scheduler/loop.ts";
import { nudge } from "../src/engine/scheduler/sleep.ts";

const project = await openProject();
const stop = new AbortController();
const heaps = [];
let ticks = 0;
await loop(engineFor(project, stop.signal), {
  until: "stopped",
  stopping: stop.signal,
  onRest() {
    nudge(project.repository);
    if (++ticks !== 1000 && ticks !== 10_000) return;
    globalThis.gc();
    if (heaps.push(process.memoryUsage().heapUsed / 2 ** 20) === 2) stop.abort();
  },
});
console.log(JSON.stringify({ early: heaps[0], late: heaps[1] }));
