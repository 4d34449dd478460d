// Whose fault a failed check is: the base's, the code's, or one that only a person can fix.
import { masker } from "../agents/secrets.ts";
import { listed } from "../diff/change.ts";
import type { CiCheck } from "../forge/checks.ts";
import { failsOnPullRule, isPullRule, isSummary, withoutEvent } from "../forge/checks-purpose.ts";
import { failedStep, logExcerpt, plainLog } from "../forge/log-excerpt.ts";
import { git } from "../system/git.ts";
import { clip, oneLine } from "../system/text.ts";
import type { ForgeContext } from "./context.ts";

/** What the writer is told of all failures together. It fits in a strike and in an entry of Feedback. */
const ROOM = 5800;
/** A matrix fails in the same way many times over. */
const MOST_LOGS = 3;
/** What hosts and services say where they will not run at all. */
const NOT_RUN = /job was not started because|authorization required to deploy|must have access to the .*project/i;
const AWAITS_SOMEONE = /not signed|approv|missing|required|needs|work in progress|do not merge/i;

/** A check, with what its job's log adds. */
export interface Explained extends CiCheck {
  step?: string;
  log?: string;
}

/** A check is the same one whichever event started it. */
function isSame(one: CiCheck, other: CiCheck): boolean {
  if (!one.workflow?.name || !other.workflow?.name) return withoutEvent(one.name) === withoutEvent(other.name);
  return one.workflow.name === other.workflow.name && one.workflow.job === other.workflow.job;
}

/** How a failed check stands on the base. `pending` includes a job whose turn has not come there. */
export function onBase(check: CiCheck, base: readonly CiCheck[]): "failed" | "pending" | undefined {
  const same = base.filter((other) => isSame(check, other));
  if (same.some(({ state }) => state === "failed")) return "failed";
  const run = base.filter(({ workflow }) => workflow && !workflow.job && workflow.name === check.workflow?.name);
  return (same.length > 0 ? same : run).some(({ state }) => state === "pending") ? "pending" : undefined;
}

function needsPerson(check: Explained): boolean {
  const { state, details, step, log, workflow } = check;
  // A CLA service leaves its status pending until someone signs.
  if (state === "pending") return isPullRule(check) && !workflow && AWAITS_SOMEONE.test(details);
  if (state !== "failed") return state === "held";
  return isPullRule(check) || NOT_RUN.test(details) || failsOnPullRule(check, step, log);
}

/** The checks that no change to the code can fix. A job that sums up its workflow fails with them. */
export function forPerson(head: readonly Explained[]): Explained[] {
  const theirs = head.filter(needsPerson);
  const follows = (check: CiCheck): boolean =>
    check.state === "failed" &&
    isSummary(check) &&
    theirs.some(({ workflow }) => workflow?.name === check.workflow?.name);
  return head.filter((check) => theirs.includes(check) || follows(check));
}

/** The code's failures that the base does not have. One that the base is still running is not known to be new yet. */
export function newFailures(head: readonly Explained[], base: readonly CiCheck[]): Explained[] {
  const theirs = forPerson(head);
  return head.filter((check) => check.state === "failed" && !theirs.includes(check) && !onBase(check, base));
}

/** CI may run on the branch as it is, or on its merge with the base as that is now, so both bases count. */
export async function checksOnBase({ forge }: ForgeContext, fork: string, tip: string): Promise<CiCheck[]> {
  const checks: CiCheck[] = [];
  for (const commit of new Set([fork, tip])) checks.push(...(await forge.checks(commit)));
  return checks;
}

/** Adds the failed step and the log to new failures. A workflow that cannot start fails if the change edits it. */
export async function explain(
  { engine, forge }: ForgeContext,
  { fork, head }: { fork: string; head: string },
  checks: readonly CiCheck[],
  base: readonly CiCheck[],
): Promise<Explained[]> {
  const { repository, settings } = engine;
  const mask = masker(repository, settings);
  const wanted = newFailures(checks, base).filter(({ workflow }) => workflow?.job);
  const explained: Explained[] = [];
  for (const check of checks) {
    const file = check.workflow?.brokenFile;
    const edits =
      file && (await git(repository.root, ["diff-tree", "-r", "--name-only", fork, head, "--", `:(literal)${file}`]));
    const { step, text } = wanted.slice(0, MOST_LOGS).includes(check) ? await forge.jobLog(head, check) : {};
    // Secrets are masked before any cut, which might leave a part of one.
    const log = text && mask(plainLog(text));
    explained.push({
      ...check,
      ...(edits && { state: "failed" }),
      details: mask(check.details),
      step: step ?? failedStep(log ?? ""),
      log,
    });
  }
  return explained;
}

export function nameOf({ name, workflow }: CiCheck): string {
  return workflow?.name && workflow.job === name ? `${workflow.name} / ${name}` : name;
}

/** Describes failures to the writer. Those with a log come first, and share most of the room. */
export function describeChecks(checks: readonly Explained[]): string {
  const logged = checks.filter(({ log }) => log);
  const others = checks.filter(({ log }) => !log);
  const heading = (check: Explained): string =>
    oneLine([nameOf(check), check.step && `(in the step "${check.step}")`, check.url].filter(Boolean).join(" "), 300);
  const forOthers = logged.length > 0 ? Math.min(others.length * 400, ROOM / 4) : ROOM;
  const withLogs = logged.map((check) => {
    const room = Math.floor((ROOM - forOthers) / logged.length);
    const start = [heading(check), clip(check.details, Math.floor(room / 4)), "From its log:"]
      .filter(Boolean)
      .join("\n");
    return `${start}\n${logExcerpt(check.log ?? "", room - start.length - 3)}`;
  });
  const each = Math.max(400, Math.floor(forOthers / others.length) - 2);
  const without = others.map((check) => clip(`${heading(check)}\n${check.details}`.trim(), each));
  return clip([...withLogs, ...without].join("\n\n"), ROOM);
}

/** Describes the wait to the person. The text stays the same while the checks do, so that they are told once. */
export function describeWait(checks: readonly Explained[], url: string): string {
  const said = checks.map((check) => {
    const words = check.step ?? check.details.replace(/^Failing after .*|^.*Process completed with exit code.*/gm, "");
    return `${nameOf(check)}${words.trim() && ` (${oneLine(words, 200).replace(/\.$/, "")})`}`;
  });
  return `CI needs something that no change to the code can give: ${listed(said.sort())}. Put that right at ${url} and the work goes on by itself.`;
}
