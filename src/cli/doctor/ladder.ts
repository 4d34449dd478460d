import type { Project } from "../../engine/engine.ts";
import { type Finding, failedWith, fine, skipped, warning } from "../../engine/status/finding.ts";
import type { JobContext } from "../../jobs/job.ts";
import { endOrphans } from "../../jobs/orphans.ts";
import { requireRunnable, requireSetUp, runAtBase } from "../../ladder/baseline.ts";
import { compare } from "../../ladder/compare.ts";
import { openReadingCache } from "../../ladder/job/cache.ts";
import { describeUnloaded } from "../../ladder/load-failures.ts";
import { describeMissingIgnored } from "../../ladder/missing-ignored-files.ts";
import type { Reading } from "../../ladder/reading.ts";
import type { Rung } from "../../settings/schema.ts";
import { SETTINGS_FILE } from "../../settings/vocabulary.ts";
import type { Branch } from "../../system/refs.ts";
import { oneLine, plural } from "../../system/text.ts";
import { doctorJob } from "./job.ts";

const SHOWN_LINES = 5;

function judge({ name, tests }: Rung, reading: Reading): Finding {
  // What the gate would say of a change that changed nothing.
  const { outcome, sentence } = compare(reading, reading, { tests, renames: new Map() });
  if (outcome !== "passed") {
    const said = reading.lastOutput.split("\n").filter((line) => line.trim());
    const lines = [
      `${name}: the gate would refuse a change that leaves this result as it is. Its output ends:`,
      ...said.slice(-SHOWN_LINES).map((line) => `  ${oneLine(line, 100)}`),
    ];
    return warning("rung", lines.join("\n"), `The gate would say: ${sentence}`);
  }
  if (tests && reading.testsRun === 0 && reading.failures.length === 0) {
    return warning("rung", `${name}: it ran no tests`, "If the project has tests, correct this rung's `run`.");
  }
  const unwatched = tests ? describeUnloaded(reading) : undefined;
  if (unwatched) return warning("rung", `${name}: ${unwatched}`, "Work can go on, and each receipt will say so.");
  const ran = tests && reading.testsRun ? `${plural(reading.testsRun, "test")}, ` : "";
  if (reading.failures.length === 0) return fine("rung", `${name}: ${ran}green`);
  return fine("rung", `${name}: ${ran}${reading.failures.length} failing. That is fine: only new failures count.`);
}

/** Runs every rung afresh, since a cached baseline would not show a tool that has gone since. */
async function measure(context: JobContext, base: Branch): Promise<Finding[]> {
  const { setup, verify } = context.settings;
  const steps = verify.map((rung) => ({ rung }));
  const readings = await runAtBase(context, base, steps);
  const cache = openReadingCache(context);
  const rungs: Finding[] = [];
  for (const [index, rung] of verify.entries()) {
    const reading = readings[index];
    if (!reading) continue;
    cache.keep(base.tree, rung, reading);
    try {
      requireRunnable(context, base, rung, reading);
      await requireSetUp(context, cache, base, { rung, reading });
      const lacking = rung.tests ? await describeMissingIgnored(context.repository, reading) : undefined;
      const next = "Until then, all work is handed over with that reservation.";
      rungs.push(lacking ? warning("rung", `${rung.name}: ${lacking}.`, next) : judge(rung, reading));
    } catch (error) {
      rungs.push(failedWith("rung", error));
    }
  }
  return [...(setup === undefined ? [] : [fine("setup", setup)]), ...rungs];
}

/** With no signal, nothing is run. */
export async function checkLadder(project: Project, base: Branch, signal: AbortSignal | undefined): Promise<Finding[]> {
  const { repository, settings } = project;
  const next = `Add a rung with \`tests: true\` under \`verify\` in ${SETTINGS_FILE}.`;
  const hasTests = settings.verify.some(({ tests }) => tests);
  const proof = hasTests ? [] : [warning("tests", "No rung runs tests, so work will be `unproved` at best.", next)];
  if (settings.verify.length === 0 && (settings.setup ?? settings.up) === undefined) return proof;
  if (!signal) return [skipped("ladder", `${plural(settings.verify.length, "rung")}, not run`), ...proof];

  const { context, notices } = doctorJob(project, "ladder", signal);
  const found = await endOrphans(repository, settings, context.emit)
    .then(() => measure(context, base))
    .catch((error: unknown) => [failedWith("setup", error)]);
  const logs = found.every(({ level }) => level === "fine") ? [] : [skipped("logs", context.logDir)];
  return [...found, ...notices, ...logs, ...proof];
}
