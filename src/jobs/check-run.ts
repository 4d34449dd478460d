// One run of the browser against a running app, in a process of its own.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { masker } from "../agents/secrets.ts";
import { fromRoot } from "../check/browser.ts";
import { type Report, type Retrace, type RunRequest, readSigned } from "../check/report.ts";
import type { AppSettings } from "../settings/schema.ts";
import { readText, remove, requireFreeSpace } from "../system/files.ts";
import { describeEnding, type Environment, runProcess } from "../system/process.ts";
import { tail } from "../system/text.ts";
import { type JobContext, Stopped } from "./job.ts";
import { openLog } from "./log.ts";

export interface BrowserJob {
  app: AppSettings;
  browser: string;
  url: string;
  /** The source of a spec. Without one, the run only shows that the browser starts and signs in. */
  spec?: string;
  retrace?: Retrace;
}

/** What a browser needs to start and to draw text. A spec gets nothing else of the person's environment. */
const NEEDED = /^(PATH|LANG|LANGUAGE|LC_\w+|TZ|FONTCONFIG_\w+|XDG_DATA_DIRS|LD_LIBRARY_PATH)$/;
/** A short `specTimeout` is not held against a browser that is slow to start. */
const LEAST_MS = 2 * 60_000;

function strippedEnvironment(home: string): Environment {
  const needed = Object.entries(process.env).filter(([name]) => NEEDED.test(name));
  return { ...Object.fromEntries(needed), HOME: home, TMPDIR: home };
}

function summary({ ending, said, proofs, pageErrors, thrown, breach }: Report): string {
  return [
    ...proofs.map(({ claim, failure }) => (failure ? `failed: ${claim}\n${failure.message}` : `passed: ${claim}`)),
    ...pageErrors.map(({ path: page, message }) => `uncaught on ${page}: ${message}`),
    ...[thrown?.message, breach, said].filter(Boolean),
    `[${ending}]`,
  ].join("\n");
}

export async function runBrowser(
  context: JobContext,
  { app, browser, url, spec, retrace }: BrowserJob,
): Promise<Report> {
  const { repository, settings } = context;
  // Not in the slot: the spec must not start beside the app's files, and Chromium's socket needs a short path.
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "foldloop-spec-"));
  const located = (file: string | undefined): string | undefined => file && fromRoot(repository.root, file);
  const request: RunRequest = {
    secret: randomBytes(32).toString("hex"),
    reportFile: path.join(home, "report"),
    specFile: spec === undefined ? undefined : path.join(home, "spec.mjs"),
    signIn: app.signIn && { ...app.signIn, state: located(app.signIn.state), script: located(app.signIn.script) },
    browser,
    url,
    retrace,
  };
  const log = openLog(context, spec === undefined ? "browser" : retrace ? "spec-on-base" : "spec");
  try {
    if (request.specFile) fs.writeFileSync(request.specFile, spec ?? "");
    if (spec !== undefined && !retrace) log.write(spec);
    const result = await runProcess({
      command: [process.execPath, fileURLToPath(new URL("check-runner.js", import.meta.url))],
      cwd: home,
      env: strippedEnvironment(home),
      input: JSON.stringify(request),
      timeoutMs: spec === undefined ? Math.max(LEAST_MS, app.specTimeout) : app.specTimeout,
      signal: context.signal,
      onLine: log.write,
    });
    if (result.ending === "stopped") throw new Stopped();
    requireFreeSpace(home);
    const text = readText(request.reportFile);
    // Only the spec can have written a report that is not signed.
    const ending = text !== undefined && spec !== undefined ? "unfinished" : "no-browser";
    const report = readSigned(request.secret, text) ?? { ending, proofs: [], pageErrors: [] };
    if (report.ending !== "finished") {
      const output = report.ending === "unfinished" ? "" : tail(result.lastOutput, 800);
      report.said ??= `its process ${describeEnding(result)}${output && `: ${output}`}`;
    }
    log.write(summary(report));
    // What a page says may end up in a receipt or a prompt.
    const mask = masker(repository, settings);
    const masked = (key: string, value: unknown): unknown =>
      typeof value === "string" && /^(said|claim|message|outline)$/.test(key)
        ? mask(value.replaceAll(home, "."))
        : value;
    return JSON.parse(JSON.stringify(report, masked));
  } finally {
    remove(home);
  }
}
