// The UI check. Each call takes one recorded step: it gets a spec from the checker, or it runs the one that it has.
import { INPUT_FOLDER } from "../../agents/agent.ts";
import { findBrowser, noBrowser } from "../../app/browser.ts";
import type { Proof, Report } from "../../app/report.ts";
import { type Obstacle, type Rig, visit } from "../../app/visit.ts";
import { evidenceFolder, type NewPicture, replaceEvidence, taskEvidence } from "../../board/evidence.ts";
import type { Spec, TaskRun, Work } from "../../board/run.ts";
import { briefOf, type RecordedTask } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { classifier } from "../../diff/test-files.ts";
import { endStreak, recordRoleFailure } from "../../engine/attempts/block.ts";
import type { Part } from "../../engine/calls/prompt.ts";
import { type Engine, jobContext, update } from "../../engine/engine.ts";
import type { AgentJob } from "../../jobs/agent-job.ts";
import { type JobContext, Stopped } from "../../jobs/job.ts";
import type { Settings } from "../../settings/schema.ts";
import { asExpectedError, EXIT } from "../../system/errors.ts";
import { git, nulSeparated } from "../../system/git.ts";
import { hash, oneLine } from "../../system/text.ts";
import { runSpecAt } from "../../workers/dispatch.ts";
import { askChecker } from "./ask.ts";
import { type Audit, audit, auditWithBase, stuckProof } from "./audit.ts";
import { compare } from "./compare.ts";
import * as results from "./results.ts";
import { uiFiles } from "./surface.ts";

/** One call's facts. */
interface Case {
  engine: Engine;
  context: JobContext;
  task: RecordedTask;
  progress: TaskRun;
  work: Work;
  brief: string;
}

/** A check that was made under other settings is made again. */
export function checkHash({ app, setup, up, copy }: Settings): string {
  return hash(app, setup, up, copy);
}

export async function check(engine: Engine, task: RecordedTask, progress: TaskRun, work: Work): Promise<void> {
  const now: Case = { engine, context: jobContext(engine, task), task, progress, work, brief: briefOf(task).hash };
  try {
    await takeStep(now);
  } catch (error) {
    // One task's evidence folder must not hold up those behind it.
    const isItsFolder =
      error instanceof Error &&
      "path" in error &&
      String(error.path).startsWith(evidenceFolder(engine.place.dir, task.id));
    if (!isItsFolder || asExpectedError(error)?.exitCode === EXIT.later) throw error;
    conclude(now, results.environment(`its evidence folder cannot be written (${error.message})`));
  }
}

async function takeStep(now: Case): Promise<void> {
  const { engine, progress, work } = now;
  const { app } = engine.settings;
  if (!app) return;
  const spec = progress.spec?.brief === now.brief && !progress.spec.fault ? progress.spec : undefined;
  if (spec && spec.source === undefined && spec.tree === work.tree) return passThrough(now, spec);

  const browser = findBrowser(app.browser, engine.repository.root);
  if (!browser) return conclude(now, results.environment(noBrowser(app.browser)));
  // After a repair the last spec runs first: it costs nothing, and a claim that failed is mended only if it now passes.
  return spec?.source === undefined ? ask(now, { app, browser }) : run(now, { app, browser }, spec, spec.source);
}

/** What the writer of a repair is shown of the page that failed. */
export function failurePicture(
  { place }: Engine,
  task: RecordedTask,
  { checked }: TaskRun,
): { parts: Part[]; files: AgentJob["files"] } {
  const name = checked?.failurePicture;
  const picture = name === undefined ? undefined : taskEvidence(place.dir, task).get(name);
  if (!name || !picture) return { parts: [], files: [] };
  const text = `${INPUT_FOLDER}/${name} is the loop's screenshot of the page when the UI check failed. Look at it.`;
  return { parts: [["What the app showed", text]], files: [{ name, path: picture.path }] };
}

function step({ engine, task }: Case, text: string): void {
  engine.emit({ type: "step", task: task.id, step: text });
}

function keepSpec({ engine, task, progress }: Case, spec: Spec): void {
  update(engine, task.record.key, (record) => {
    if (record.progress?.id === progress.id) record.progress.spec = spec;
  });
}

function conclude({ engine, task, progress, brief }: Case, result: results.Result): void {
  update(engine, task.record.key, (record) => {
    record.stumbles = 0;
    if (record.progress?.id !== progress.id) return;
    record.progress.checked = { ...result, brief, gate: checkHash(engine.settings) };
  });
  const { refusal, sentences, notShown } = result;
  if (refusal?.repairable !== false) for (const stage of ["check", "checker"]) endStreak(engine, stage);
  const message = refusal?.summary ?? sentences[0] ?? notShown.slice(0, 1).join();
  engine.emit({ type: "result", task: task.id, good: !refusal, message });
}

/** Under the id that the task has now, which a check that takes minutes may have outlived. */
function keepPictures({ engine, task }: Case, pictures: NewPicture[]): { folder: string; names: string[] } {
  if (engine.signal.aborted) throw new Stopped();
  const { dir } = engine.place;
  const current = currentTask(engine.place, task.record.key) ?? task;
  return { folder: evidenceFolder(dir, current.id), names: replaceEvidence(dir, current, pictures) };
}

function pictureOf({ claim, png = "" }: Proof, label: string, commit: string): NewPicture {
  return { label, commit, claim: oneLine(claim), png: Buffer.from(png, "base64") };
}

async function passThrough(now: Case, spec: Spec): Promise<void> {
  const { engine, progress, work } = now;
  const changed = await git(engine.repository.root, [
    "diff-tree",
    "-r",
    "--name-only",
    "-z",
    progress.base,
    work.commit,
  ]);
  const roleOf = classifier(engine.settings.testFiles);
  keepPictures(now, []);
  conclude(now, results.noSurface(spec, uiFiles(nulSeparated(changed).filter((file) => roleOf(file) === "code"))));
}

/** The base is asked whose fault an obstacle is. Only the spec can bring a crash about again. */
async function blame(now: Case, rig: Rig, obstacle: Obstacle, source = ""): Promise<void> {
  if (obstacle.what === "browser") return conclude(now, results.environment(obstacle.why, obstacle.output));
  step(now, "trying the app on the base");
  const { context, progress } = now;
  const atBase = await (obstacle.what === "crash"
    ? runSpecAt(context, rig, progress.base, source, { scrolls: [], paths: [] })
    : visit(context, rig, progress.base, async () => undefined));
  if (obstacle.what !== "crash" && "value" in atBase) {
    // A busy daemon or a dropped connection strikes once, and the change is blamed only for what it does again.
    step(now, "trying the app with the change again");
    if ("value" in (await visit(context, rig, now.work.commit, async () => undefined))) {
      return recordRoleFailure(
        now.engine,
        now.task,
        "app",
        `the environment is unsteady: ${obstacle.why}, but not every time`,
      );
    }
  }
  conclude(now, results.obstructed(obstacle, "obstacle" in atBase ? atBase.obstacle : undefined));
}

async function ask(now: Case, rig: Rig): Promise<void> {
  const { engine, task, progress, work, brief } = now;
  step(now, "starting the app");
  const visited = await visit(now.context, rig, work.commit, async (url, state) => {
    step(now, "writing a spec for the running app");
    const reply = await askChecker(engine, task, progress, work, brief, { url, state, browser: rig.browser });
    if ("failure" in reply) return reply.failure;
    const { surface, spec, notShown } = reply.answer;
    // Recorded before the app is stopped, so that a crash does not pay for it again.
    keepSpec(now, {
      tree: work.tree,
      brief,
      by: reply.by,
      source: surface === "ui" ? spec : undefined,
      notShown: notShown.map((line) => oneLine(line, 500)).filter(Boolean),
      refuted: progress.spec?.brief === brief ? progress.spec.refuted : undefined,
    });
    return undefined;
  });
  if ("obstacle" in visited) return blame(now, rig, visited.obstacle);
  if (visited.value !== undefined) recordRoleFailure(engine, task, "checker", visited.value);
}

/** An action that timed out is the change's fault if it succeeds on the base. */
async function judge(now: Case, rig: Rig, source: string, report: Report): Promise<Audit> {
  const until = stuckProof(report)?.failure?.action;
  if (until === undefined) return audit(report);
  step(now, "trying the action that timed out on the base");
  const atBase = await runSpecAt(now.context, rig, now.progress.base, source, { scrolls: [], paths: [], until });
  return auditWithBase(report, "value" in atBase ? atBase.value : undefined);
}

async function run(now: Case, rig: Rig, spec: Spec, source: string): Promise<void> {
  const { engine, task, work } = now;
  const isInherited = spec.tree !== work.tree;
  step(now, isInherited ? "running the last spec again" : "running the spec");
  const ran = await runSpecAt(now.context, rig, work.commit, source);
  if ("obstacle" in ran) return blame(now, rig, ran.obstacle, source);
  const found = isInherited ? audit(ran.value) : await judge(now, rig, source, ran.value);
  if (found.is === "sound") return holdAgainstBase(now, rig, spec, source, ran.value);

  const fault = found.is === "broken" ? found.fault : `"${found.proof.claim}" failed: ${found.proof.failure?.message}`;
  if (isInherited) {
    // It may only be out of date, which is nobody's fault. The checker looks at the new code and says.
    keepSpec(now, { ...spec, fault });
    engine.emit({ type: "result", task: task.id, good: false, message: "the last spec does not pass on the new code" });
  } else if (found.is === "broken") {
    keepSpec(now, { ...spec, fault });
    recordRoleFailure(engine, task, "checker", `its spec cannot be used: ${oneLine(fault, 500)}`);
  } else {
    const { proof } = found;
    keepSpec(now, { ...spec, refuted: [...new Set([...(spec.refuted ?? []), proof.claim])] });
    const { folder, names } = keepPictures(now, proof.png ? [pictureOf(proof, "failed", work.commit)] : []);
    const [failurePicture] = names;
    conclude(now, { ...results.refuted(proof, failurePicture && `${folder}/${failurePicture}`), failurePicture });
  }
}

async function holdAgainstBase(now: Case, rig: Rig, spec: Spec, source: string, report: Report): Promise<void> {
  const { progress, work } = now;
  const { proofs, pageErrors } = report;
  step(now, "running the spec on the base");
  const atBase = await runSpecAt(now.context, rig, progress.base, source, {
    scrolls: proofs.map(({ scroll }) => scroll),
    paths: [...new Set(pageErrors.map(({ path }) => path))].slice(0, 10),
  });
  const { newErrors, befores, ...found } = compare(report, "value" in atBase ? atBase.value : atBase.obstacle.why);
  if (newErrors.length > 0) {
    keepPictures(now, []);
    return conclude(now, results.throwing(newErrors));
  }

  const pairs = proofs.map((proof, index) => {
    const before = befores[index];
    return [
      pictureOf(proof, `${index + 1}-after`, work.commit),
      ...(before ? [pictureOf({ ...before, claim: proof.claim }, `${index + 1}-before`, progress.base)] : []),
    ];
  });
  const { names } = keepPictures(now, pairs.flat());
  const shots = pairs.map((pair) => {
    const [after = "", before] = names.splice(0, pair.length);
    return { claim: pair[0]?.claim ?? "", after, before };
  });
  const earlier =
    spec.tree === work.tree
      ? []
      : ["UI check: the spec was written before the last change to the code, and ran again unchanged."];
  conclude(now, {
    proved: found.proved,
    sentences: [...found.sentences, ...earlier],
    reservations: [...found.reservations, ...results.dropped(spec, proofs)],
    notShown: [...spec.notShown, ...found.notShown],
    shots,
  });
}
