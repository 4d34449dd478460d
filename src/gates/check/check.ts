// The UI check. Each call takes one recorded step: it gets a spec from the checker, or it runs the one that it has.

import { findBrowser, noBrowser } from "../../app/browser.ts";
import { type BrowserSetup, type Obstacle, specJob, withAppAndBrowser } from "../../app/jobs.ts";
import type { ClaimResult, SpecReport } from "../../app/report.ts";
import { evidenceFolder, type NewPicture, replaceEvidence } from "../../board/evidence.ts";
import { currentTask } from "../../board/update.ts";
import { classifier } from "../../diff/test-files.ts";
import { recordRoleFailure } from "../../engine/attempts/block.ts";
import { type Engine, jobContext } from "../../engine/engine.ts";
import type { Subject } from "../../engine/feature.ts";
import { type JobContext, Stopped } from "../../jobs/job.ts";
import { asExpectedError, EXIT } from "../../system/errors.ts";
import { git, nulSeparated } from "../../system/git.ts";
import { oneLine } from "../../system/text.ts";
import { runJob } from "../../workers/run-job.ts";
import { askChecker } from "./ask.ts";
import { type Audit, audit, auditWithBase, stuckProof } from "./audit.ts";
import { compare } from "./compare.ts";
import * as results from "./results.ts";
import type { Spec } from "./spec.ts";
import { keepSpec, specOf } from "./spec.ts";
import { uiFiles } from "./surface.ts";

interface Case extends Subject {
  engine: Engine;
  context: JobContext;
}

/** Undefined: the check goes on in a further step. */
type Outcome = Promise<results.Result | undefined>;

export async function check(engine: Engine, subject: Subject): Outcome {
  const { task } = subject;
  try {
    return await checkStep({ ...subject, engine, context: jobContext(engine, task) });
  } catch (error) {
    // One task's evidence folder must not hold up those behind it.
    const isItsFolder =
      error instanceof Error &&
      "path" in error &&
      String(error.path).startsWith(evidenceFolder(engine.place.dir, task.id));
    if (!isItsFolder || asExpectedError(error)?.exitCode === EXIT.later) throw error;
    return results.environment(`its evidence folder cannot be written (${error.message})`);
  }
}

async function checkStep(now: Case): Outcome {
  const { engine, work } = now;
  const { app } = engine.settings;
  if (!app) return undefined;
  const last = specOf(now);
  const spec = last?.fault ? undefined : last;
  if (spec && spec.source === undefined && spec.tree === work.tree) return passThrough(now, spec);

  const browser = findBrowser(app.browser, engine.repository.root);
  if (!browser) return results.environment(noBrowser(app.browser));
  // After a repair the last spec runs first: it costs nothing, and a claim that failed is mended only if it now passes.
  return spec?.source === undefined ? ask(now, { app, browser }) : runSpec(now, { app, browser }, spec, spec.source);
}

function step({ engine, task }: Case, text: string): void {
  engine.emit({ type: "step", task: task.id, step: text });
}

/** Under the id that the task has now, which a check that takes minutes may have outlived. */
function keepPictures({ engine, task }: Case, pictures: NewPicture[]): { folder: string; names: string[] } {
  if (engine.signal.aborted) throw new Stopped();
  const { dir } = engine.place;
  const current = currentTask(engine.place, task.record.key) ?? task;
  return { folder: evidenceFolder(dir, current.id), names: replaceEvidence(dir, current, pictures) };
}

function pictureOf({ claim, png = "" }: ClaimResult, label: string, commit: string): NewPicture {
  return { label, commit, claim: oneLine(claim), png: Buffer.from(png, "base64") };
}

async function passThrough(now: Case, spec: Spec): Outcome {
  const { engine, run, work } = now;
  const changed = await git(engine.repository.root, ["diff-tree", "-r", "--name-only", "-z", run.base, work.commit]);
  const roleOf = classifier(engine.settings.testFiles);
  keepPictures(now, []);
  return results.noSurface(spec, uiFiles(nulSeparated(changed).filter((file) => roleOf(file) === "code")));
}

/** The base is asked whose fault an obstacle is. Only the spec can bring a crash about again. */
async function blame(now: Case, rig: BrowserSetup, obstacle: Obstacle, source = ""): Outcome {
  if (obstacle.what === "browser") return results.environment(obstacle.why, obstacle.output);
  step(now, "trying the app on the base");
  const { context, run } = now;
  const atBase = await (obstacle.what === "crash"
    ? runJob(context, specJob, { commit: run.base, spec: source, retrace: { scrolls: [], paths: [] } })
    : withAppAndBrowser(context, rig, run.base, async () => undefined));
  if (obstacle.what !== "crash" && "value" in atBase) {
    // A busy daemon or a dropped connection strikes once, and the change is blamed only for what it does again.
    step(now, "trying the app with the change again");
    if ("value" in (await withAppAndBrowser(context, rig, now.work.commit, async () => undefined))) {
      return void recordRoleFailure(
        now.engine,
        now.task,
        "app",
        `the environment is unsteady: ${obstacle.why}, but not every time`,
      );
    }
  }
  return results.obstructed(obstacle, "obstacle" in atBase ? atBase.obstacle : undefined);
}

async function ask(now: Case, rig: BrowserSetup): Outcome {
  const { engine, task, work, brief } = now;
  step(now, "starting the app");
  const visited = await withAppAndBrowser(now.context, rig, work.commit, async (url, state) => {
    step(now, "writing a spec for the running app");
    const reply = await askChecker(engine, now, { url, state, browser: rig.browser });
    if ("failure" in reply) return reply.failure;
    const { surface, spec, notShown } = reply.answer;
    // Recorded before the app is stopped, so that a crash does not pay for it again.
    keepSpec(engine, now, {
      tree: work.tree,
      brief,
      by: reply.by,
      source: surface === "ui" ? spec : undefined,
      notShown: notShown.map((line) => oneLine(line, 500)).filter(Boolean),
      refuted: specOf(now)?.refuted,
    });
    return undefined;
  });
  if ("obstacle" in visited) return blame(now, rig, visited.obstacle);
  if (visited.value !== undefined) recordRoleFailure(engine, task, "checker", visited.value);
  return undefined;
}

/** An action that timed out is the change's fault if it succeeds on the base. */
async function judge(now: Case, source: string, report: SpecReport): Promise<Audit> {
  const until = stuckProof(report)?.failure?.action;
  if (until === undefined) return audit(report);
  step(now, "trying the action that timed out on the base");
  const atBase = await runJob(now.context, specJob, {
    commit: now.run.base,
    spec: source,
    retrace: { scrolls: [], paths: [], until },
  });
  return auditWithBase(report, "value" in atBase ? atBase.value : undefined);
}

async function runSpec(now: Case, rig: BrowserSetup, spec: Spec, source: string): Outcome {
  const { engine, task, work } = now;
  const isInherited = spec.tree !== work.tree;
  step(now, isInherited ? "running the last spec again" : "running the spec");
  const ran = await runJob(now.context, specJob, { commit: work.commit, spec: source });
  if ("obstacle" in ran) return blame(now, rig, ran.obstacle, source);
  const found = isInherited ? audit(ran.value) : await judge(now, source, ran.value);
  if (found.is === "sound") return holdAgainstBase(now, spec, source, ran.value);

  const fault = found.is === "broken" ? found.fault : `"${found.proof.claim}" failed: ${found.proof.failure?.message}`;
  if (isInherited) {
    // It may only be out of date, which is nobody's fault. The checker looks at the new code and says.
    keepSpec(engine, now, { ...spec, fault });
    engine.emit({ type: "result", task: task.id, good: false, message: "the last spec does not pass on the new code" });
  } else if (found.is === "broken") {
    keepSpec(engine, now, { ...spec, fault });
    recordRoleFailure(engine, task, "checker", `its spec cannot be used: ${oneLine(fault, 500)}`);
  } else {
    const { proof } = found;
    keepSpec(engine, now, { ...spec, refuted: [...new Set([...(spec.refuted ?? []), proof.claim])] });
    const { folder, names } = keepPictures(now, proof.png ? [pictureOf(proof, "failed", work.commit)] : []);
    const [failurePicture] = names;
    return { ...results.refuted(proof, failurePicture && `${folder}/${failurePicture}`), failurePicture };
  }
  return undefined;
}

async function holdAgainstBase(now: Case, spec: Spec, source: string, report: SpecReport): Outcome {
  const { run, work } = now;
  const { proofs, pageErrors } = report;
  step(now, "running the spec on the base");
  const atBase = await runJob(now.context, specJob, {
    commit: run.base,
    spec: source,
    retrace: {
      scrolls: proofs.map(({ scroll }) => scroll),
      paths: [...new Set(pageErrors.map(({ path }) => path))].slice(0, 10),
    },
  });
  const { newErrors, befores, ...found } = compare(report, "value" in atBase ? atBase.value : atBase.obstacle.why);
  if (newErrors.length > 0) {
    keepPictures(now, []);
    return results.throwing(newErrors);
  }

  const pairs = proofs.map((proof, index) => {
    const before = befores[index];
    return [
      pictureOf(proof, `${index + 1}-after`, work.commit),
      ...(before ? [pictureOf({ ...before, claim: proof.claim }, `${index + 1}-before`, run.base)] : []),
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
  return {
    proved: found.proved,
    sentences: [...found.sentences, ...earlier],
    reservations: [...found.reservations, ...results.dropped(spec, proofs)],
    notShown: [...spec.notShown, ...found.notShown],
    shots,
  };
}
