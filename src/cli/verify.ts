import path from "node:path";
import { filesBetween } from "../diff/between.ts";
import { pathOf } from "../diff/change.ts";
import { githubAnnotations } from "../gates/verify/output/github.ts";
import { markdownReceipt } from "../gates/verify/output/markdown.ts";
import { sarifLog } from "../gates/verify/output/sarif.ts";
import { summaryOf, type VerifiedChange } from "../gates/verify/output/summary.ts";
import { verifyChange } from "../gates/verify/verify.ts";
import { fencesCode } from "../jobs/fence.ts";
import { Stopped } from "../jobs/job.ts";
import { endOrphans } from "../jobs/orphans.ts";
import type { Settings } from "../settings/schema.ts";
import { KINDS } from "../settings/vocabulary.ts";
import { EXIT, type ExitCode, ExpectedError } from "../system/errors.ts";
import { listFolder, remove, writeAtomic } from "../system/files.ts";
import { resolveCommit } from "../system/refs.ts";
import { findRepository } from "../system/repository.ts";
import { short } from "../system/text.ts";
import { printProgress } from "./live.ts";
import { inert, note, paint, say } from "./print.ts";
import { findChange, requireCommit } from "./verify/change.ts";
import { followPlaces } from "./verify/lines.ts";
import { checkoutSettings, settingsOfBase } from "./verify/settings.ts";

interface Options {
  branch?: string;
  base?: string;
  baseSettings?: boolean;
  fence?: boolean;
  linesOf?: string;
  kind: string;
  format?: string;
  reports?: string;
  json?: boolean;
}

const KEPT_LOGS = 100;

const FORMATS = {
  text: plainText,
  json: (change: VerifiedChange): string => JSON.stringify({ version: 1, ...summaryOf(change) }),
  markdown: markdownReceipt,
  sarif: sarifLog,
  github: githubAnnotations,
};
const REPORTS = { "receipt.md": FORMATS.markdown, "receipt.json": FORMATS.json, "receipt.sarif": FORMATS.sarif };

function oneOf<Name extends string>(what: string, names: readonly Name[], typed: string): Name {
  const name = names.find((known) => known === typed);
  if (!name) throw new ExpectedError(`There is no ${what} "${typed}".`, `Choose from ${names.join(", ")}.`);
  return name;
}

/** What is checked out is the person's own, and runs as they would run it. A named branch may be an agent's work. */
function shouldFence({ fence, branch }: Pick<Options, "fence" | "branch">, settings: Settings): boolean {
  if (fence !== undefined) return fence && settings.sandbox !== false;
  return branch !== undefined && fencesCode({ settings });
}

export default async function verify({ reports, ...options }: Options): Promise<ExitCode> {
  const kind = oneOf("kind", KINDS, options.kind);
  const formats = Object.keys(FORMATS) as (keyof typeof FORMATS)[];
  const format = oneOf("format", formats, options.json ? "json" : (options.format ?? "text"));
  // An earlier run's receipt must not pass for that of a run which reaches no verdict.
  if (reports) for (const name of Object.keys(REPORTS)) remove(path.join(reports, name));
  const repository = await findRepository(process.cwd());
  const own = options.baseSettings ? undefined : await checkoutSettings(repository);
  const change = await findChange(repository, options.base, own?.base, options.branch);
  const chosen = own ? { settings: own } : await settingsOfBase(repository, change);
  const settings = { ...chosen.settings, temporal: undefined };
  const { base, commit } = change;
  const shownIn = options.linesOf && (await requireCommit(repository, options.linesOf));
  const isFenced = shouldFence(options, settings);

  const logDir = path.join(repository.cacheDir, "verify-logs");
  for (const old of listFolder(logDir).slice(0, -KEPT_LOGS)) remove(path.join(logDir, old));
  const stop = new AbortController();
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  for (const signal of signals) process.on(signal, () => stop.abort(signal));
  try {
    await endOrphans(repository, settings, printProgress);
    const context = {
      repository,
      settings,
      isFenced,
      // `up` and `down` run outside the fence, and a CI checkout's only branch may be the change itself.
      servicesCommit: own ? undefined : change.tip,
      task: "verify",
      logDir,
      signal: stop.signal,
      emit: printProgress,
    };
    const measurement = await verifyChange(context, { base, commit, kind });
    const head = options.branch ?? "HEAD";
    if ((await resolveCommit(repository, head)) !== commit)
      note(`${head} has moved meanwhile: this verdict is of the commit ${short(commit)}.`);
    const sentences = [...measurement.sentences];
    if ((options.branch ?? options.fence) !== undefined)
      sentences.push(`The checks ran ${isFenced ? "inside" : "outside"} the fence`);
    if ("origin" in chosen) sentences.push(chosen.origin);
    const paths = (await filesBetween(repository, base, commit)).map(pathOf);
    const shownAt = shownIn ? await followPlaces(repository, { commit, paths }, shownIn) : undefined;
    const verified = { ...measurement, sentences, base, commit, paths, shownAt };
    say(FORMATS[format](verified));
    for (const [name, render] of Object.entries(REPORTS))
      if (reports) writeAtomic(path.join(reports, name), `${render(verified)}\n`);
    if (!measurement.refusal) return EXIT.fine;
    note(`\n${inert(measurement.refusal.details)}\n\nThe logs are in ${logDir}`);
    return EXIT.refused;
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    throw new ExpectedError(`Stopped by ${stop.signal.reason}, with no verdict.`, "Run it again for one.", EXIT.later);
  }
}

function plainText(change: VerifiedChange): string {
  const { verdict, kept, sentences } = summaryOf(change);
  const style = ({ failed: "red", reservations: "yellow", unproved: "yellow", proved: "green" } as const)[verdict];
  return [kept ? paint("green", "kept") : paint(style, verdict), ...sentences.map((one) => `  ${one}`)].join("\n");
}
