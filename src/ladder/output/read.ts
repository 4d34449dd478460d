import { realpath } from "node:fs/promises";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { oneLine, tail } from "../../system/text.ts";
import { FILE_LIST } from "../readers/file-list.ts";
import type { Failure, Gap, Reading, RunOutput } from "../reading.ts";
import { layoutOf } from "./layout.ts";
import { OVER } from "./limits.ts";
import { eachLine, floodFilter, plain, shortened } from "./lines.ts";
import { type Merged, mergeRuns } from "./merge.ts";
import { ROOT, withoutRoot } from "./paths.ts";
import { reportFiles } from "./report-files.ts";
import { OutputSplitter } from "./splitter.ts";
import { OutputStream, SharedState } from "./stream.ts";
import { discardTestOutput, unreachedSteps } from "./unreached-steps.ts";

const LAST_OUTPUT = 3000;

/** Reads what a run printed, and its report if it has one, in bounded memory. */
export async function readRun(output: RunOutput): Promise<Reading> {
  const { exitCode, timedOut } = output;
  const [shared, reportShared] = [new SharedState(layoutOf(output.root)), new SharedState(layoutOf(output.root))];
  const splitter = new OutputSplitter(shared);
  shared.fileLists.command(output.command ?? "");
  const lastOutput = await readFiles([output.outputFile], output.root, splitter, shared);
  const unlisted = shared.fileLists.counts(exitCode !== 0) ? [] : discardFileLists(splitter);
  discardTestOutput(output.command, splitter);
  const printed = mergeRuns(splitter.streams);
  const reports = output.reportFile === undefined ? [] : reportFiles(output.root, output.reportFile);
  const reportStream = new OutputStream("", reportShared);
  await readFiles(reports, output.root, reportStream, reportShared);
  const reported = mergeRuns([reportStream]);
  const fromReport = reported.parts.length > 0;
  const all = fromReport ? withConsole(reported, printed) : printed;
  const { parts, failures } = exitCode === 0 ? withoutGuesses(all) : all;
  const counted = parts.flatMap((part) => (part.counts ? [part.counts.passed + part.counts.failed] : []));
  const reportMissing = output.reportFile !== undefined && reports.length === 0 && parts.length === 0;
  const overflows = [...splitter.streams, reportStream].some((stream) =>
    stream.runs().some(({ tool, overflow }) => overflow > 0 && parts.some((part) => part.tool === tool)),
  );
  return {
    exitCode,
    timedOut,
    tools: [...new Set(parts.map((part) => part.tool))],
    failures,
    testsRun: counted.length > 0 ? counted.reduce((sum, count) => sum + count) : undefined,
    lastOutput,
    parts,
    scopes: [...new Set(splitter.streams.map((stream) => stream.scope))],
    stopped: exitCode === 0 ? undefined : (splitter.stopped ?? unreachedSteps(output.command, splitter, output.root)),
    unmeasured: reportMissing ? NO_REPORT : replayed(splitter),
    unexplained: fromReport || exitCode === 0 ? [] : [...splitter.unexplained(), ...unlisted],
    overLimit:
      reportShared.overLimit ?? (fromReport ? undefined : shared.overLimit) ?? (overflows ? OVER.failures : undefined),
  };
}

/** Discards bare paths that were no formatter's list after all. Returns make's red targets, which now lack a cause. */
function discardFileLists({ streams, make }: OutputSplitter): string[] {
  const had = streams.some((stream) => stream.runs().some(({ tool }) => tool === FILE_LIST));
  for (const stream of streams) stream.keepOnly(({ tool }) => tool !== FILE_LIST);
  return had ? make.failed.map((target) => `make ${target}`) : [];
}

/** Feeds each line of the files to `into`, and returns the last of the text, for messages. */
async function readFiles(
  files: string[],
  root: string,
  into: Pick<OutputStream, "line" | "flush">,
  shared: SharedState,
): Promise<string> {
  const hideRoot = await rootHider(root);
  let last = "";
  const isFlood = floodFilter();
  for (const file of files) {
    await eachLine(file, (line, isCut) => {
      shared.isCut = isCut;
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

/** Adds from the console what a report leaves out, such as an unhandled rejection or another tool's errors. */
function withConsole(report: Merged, printed: Merged): Merged {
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
function withoutGuesses({ parts, failures }: Merged): Merged {
  const kept = parts.filter((part) => part.tool !== "file:line");
  const ids = new Set(kept.map((part) => part.id));
  return { parts: kept, failures: failures.filter((failure) => ids.has(failure.part)) };
}

const NO_REPORT: Gap = {
  why: "its report was not written",
  fix: "make `report:` name the file that the command writes",
};

function replayed(splitter: OutputSplitter): Gap | undefined {
  if (splitter.replayed.size === 0) return undefined;
  const why = `${oneLine([...splitter.replayed].join(", "), 200)} came from the task runner's cache`;
  return { why, fix: "add `--force` to turbo, or `--skip-nx-cache` to nx" };
}
