import { realpath } from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { oneLine, tail } from "../system/text.ts";
import { OVER } from "./limits.ts";
import { FILE_LIST } from "./readers/file-list.ts";
import { Lane, Store } from "./readers/lane.ts";
import { layoutOf } from "./readers/layout.ts";
import { eachLine, floodFilter, plain, shortened } from "./readers/lines.ts";
import { type Gathered, gather } from "./readers/parts.ts";
import { ROOT, withoutRoot } from "./readers/paths.ts";
import { forgetPrinted, unreached } from "./readers/steps.ts";
import { Tasks } from "./readers/tasks.ts";
import type { Failure, Gap, Reading, RunOutput } from "./reading.ts";
import { reportFiles } from "./report-files.ts";

const LAST_OUTPUT = 3000;

/** Reads what a run printed, and its report if it has one, in bounded memory. */
export async function readRun(output: RunOutput): Promise<Reading> {
  const { exitCode, timedOut } = output;
  const [store, reportStore] = [new Store(layoutOf(output.root)), new Store(layoutOf(output.root))];
  const tasks = new Tasks(store);
  store.lists.command(output.command ?? "");
  const lastOutput = await readFiles([output.outputFile], output.root, tasks, store);
  const unlisted = store.lists.counts(exitCode !== 0) ? [] : forgetLists(tasks);
  forgetPrinted(output.command, tasks);
  const printed = gather(tasks.lanes);
  const reports = output.reportFile === undefined ? [] : reportFiles(output.root, output.reportFile);
  const reportLane = new Lane("", reportStore);
  await readFiles(reports, output.root, reportLane, reportStore);
  const reported = gather([reportLane]);
  const fromReport = reported.parts.length > 0;
  const all = fromReport ? withConsole(reported, printed) : printed;
  const { parts, failures } = exitCode === 0 ? withoutGuesses(all) : all;
  const counted = parts.flatMap((part) => (part.counts ? [part.counts.passed + part.counts.failed] : []));
  const reportMissing = output.reportFile !== undefined && reports.length === 0 && parts.length === 0;
  const overflows = [...tasks.lanes, reportLane].some((lane) =>
    lane.sheets().some(({ tool, overflow }) => overflow > 0 && parts.some((part) => part.tool === tool)),
  );
  return {
    exitCode,
    timedOut,
    tools: [...new Set(parts.map((part) => part.tool))],
    failures,
    testsRun: counted.length > 0 ? counted.reduce((sum, count) => sum + count) : undefined,
    lastOutput,
    parts,
    scopes: [...new Set(tasks.lanes.map((lane) => lane.scope))],
    stopped: exitCode === 0 ? undefined : (tasks.stopped ?? unreached(output.command, tasks, output.root)),
    unmeasured: reportMissing ? NO_REPORT : replayed(tasks),
    unexplained: fromReport || exitCode === 0 ? [] : [...tasks.unexplained(), ...unlisted],
    overLimit:
      reportStore.overLimit ?? (fromReport ? undefined : store.overLimit) ?? (overflows ? OVER.failures : undefined),
  };
}

/** Drops bare paths that proved to be no list of failures, and gives the targets of make that they seemed to explain. */
function forgetLists({ lanes, make }: Tasks): string[] {
  const had = lanes.some((lane) => lane.sheets().some(({ tool }) => tool === FILE_LIST));
  for (const lane of lanes) lane.keepOnly(({ tool }) => tool !== FILE_LIST);
  return had ? make.failed.map((target) => `make ${target}`) : [];
}

/** Feeds the files' lines to a reader of lines, and gives the end of them. */
async function readFiles(
  files: string[],
  root: string,
  into: Pick<Lane, "line" | "flush">,
  store: Store,
): Promise<string> {
  const hideRoot = await rootHider(root);
  let last = "";
  const isFlood = floodFilter();
  for (const file of files) {
    await eachLine(file, (line, isCut) => {
      store.isCut = isCut;
      const skipped = isFlood(line);
      const text = hideRoot(plain(line));
      if (!skipped) into.line(text);
      last += `${shortened(text)}\n`;
      if (last.length > 16 * LAST_OUTPUT) last = last.slice(-LAST_OUTPUT);
    });
    into.flush();
  }
  return tail(withoutRoot(last), LAST_OUTPUT);
}

/** Tools print the worktree as it was given, with its links resolved, or as a URL. */
async function rootHider(root: string): Promise<(line: string) => string> {
  const folders = [path.resolve(root), await realpath(root).catch(() => path.resolve(root))];
  const spellings = [...new Set([...folders, ...folders.map((folder) => pathToFileURL(folder).pathname)])];
  const escaped = spellings.sort((a, b) => b.length - a.length).map((text) => text.replace(/[^\w/]/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\w.-])(?:${escaped.join("|")})(?![\\w-])`, "g");
  return (line) => (spellings.some((each) => line.includes(each)) ? line.replace(pattern, ROOT) : line);
}

/** A report leaves out what happened outside the tests: an unhandled rejection, or another tool in the command. */
function withConsole(report: Gathered, printed: Gathered): Gathered {
  const reportsTests = report.parts.some((part) => part.tests);
  const others = printed.parts.filter((part) => reportsTests && !part.tests && part.tool !== "file:line");
  const known = new Set(report.failures.map((failure) => failure.id));
  const gap = printed.parts.find((part) => part.tests && part.gap)?.gap;
  const extra = printed.failures.flatMap((failure) => {
    if (others.some((part) => part.id === failure.part)) return [failure];
    const missed =
      (failure.kind === "crash" || (reportsTests && failure.name.startsWith("coverage: "))) && !known.has(failure.id);
    return missed ? [{ ...failure, part: report.parts[0]?.id ?? failure.part }] : [];
  });
  // Node's report does not say why a file did not load.
  const reasons = new Map(printed.failures.filter(({ kind }) => kind === "load").map((one) => [one.id, one.detail]));
  const withReason = (failure: Failure): Failure => ({ ...failure, detail: reasons.get(failure.id) || failure.detail });
  const parts = report.parts.map((part) => ({ ...part, gap: part.gap ?? gap }));
  return { parts: [...parts, ...others], failures: [...report.failures.map(withReason), ...extra] };
}

/** In a run that succeeded, a `file:line:` of no known tool is a log line or a warning. */
function withoutGuesses({ parts, failures }: Gathered): Gathered {
  const kept = parts.filter((part) => part.tool !== "file:line");
  const ids = new Set(kept.map((part) => part.id));
  return { parts: kept, failures: failures.filter((failure) => ids.has(failure.part)) };
}

const NO_REPORT: Gap = {
  why: "its report was not written",
  fix: "make `report:` name the file that the command writes",
};

function replayed(tasks: Tasks): Gap | undefined {
  if (tasks.replayed.size === 0) return undefined;
  const why = `${oneLine([...tasks.replayed].join(", "), 200)} came from the task runner's cache`;
  return { why, fix: "add `--force` to turbo, or `--skip-nx-cache` to nx" };
}
