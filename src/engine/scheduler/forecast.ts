// What a tick would do, for `--dry-run`. It asks nothing of the forge.
import { namedFiles } from "../../board/content.ts";
import { onlyByHand, sweepAmbiguity } from "../../board/moves.ts";
import { hasOwnPull, isDelivered } from "../../board/pulls.ts";
import { type Batch, isMergedPhase, tasksOf } from "../../board/shipping.ts";
import { isInFlight, isRework, stageOf, type Task } from "../../board/task.ts";
import { changedFiles, describeServices, touchedServices } from "../../deliveries/ship/services.ts";
import { changeOf } from "../approval/merge-status.ts";
import { dailyCap } from "../calls/spend.ts";
import type { Engine } from "../engine.ts";
import { approvedIn } from "../status/report.ts";
import { isInBatch, type View } from "../status/view.ts";
import { awaitingRelease, isUnplaced, nextBatch } from "./next-batch.ts";
import type { Plan } from "./plan.ts";
import { standstill } from "./standstill.ts";

type Project = Pick<Engine, "repository" | "settings" | "place">;

function road(task: Task): string {
  if (task.folder !== "1-outstanding") return `put the branch of ${task.id} through the gates`;
  if (isInFlight(task)) return `go on with ${task.id}, from ${stageOf(task)}`;
  if (isRework(task)) return `rework ${task.id}`;
  return `${task.content.hasApplyPrompt ? "" : "expand, "}write, verify and review ${task.id}`;
}

function filing(task: Task): string[] {
  if (task.held) return [];
  if (onlyByHand(task)) return [`hand ${task.id} to you, since it is manual`];
  const sweep = sweepAmbiguity(task);
  if (!sweep) return [];
  return [
    sweep === "block" ? `block ${task.id} on its open questions` : `return ${task.id} to work, now that it is answered`,
  ];
}

const ids = (tasks: readonly { id: string }[]): string => tasks.map(({ id }) => id).join(", ");

async function deploys({ repository, settings }: Project, view: View, tasks: readonly Task[]): Promise<string> {
  const files: string[] = [];
  for (const { record, content, folder } of tasks) {
    const change = record && /^[45]/.test(folder) && changeOf(record);
    files.push(...(change ? await changedFiles(repository, change.base, change.commit) : namedFiles(content)));
  }
  const { services } = settings.ship;
  const touched = touchedServices(services, files);
  const all = services.filter((service) => touched.includes(service) || view.shipping?.owed.includes(service.name));
  const unnamed = tasks.filter(({ folder, content }) => folder < "4" && namedFiles(content).length === 0);
  const guess = tasks.some(({ folder }) => folder < "4") ? ", going by the files that the tasks name" : "";
  if (unnamed.length === 0 || all.length === services.length) return `deploy ${describeServices(all)}${guess}`;
  const known = all.length > 0 ? `${describeServices(all)}, and ` : "";
  return `deploy ${known}perhaps ${services.flatMap((one) => (all.includes(one) ? [] : one.name)).join(", ")}: no files are named yet for ${ids(unnamed)}`;
}

async function goingOn(project: Project, view: View, batch: Batch): Promise<string[]> {
  if (project.settings.delivery !== "ship" && !isMergedPhase(batch))
    return [`close batch ${batch.number}, since shipping is off`];
  const left = batch.release?.targets.filter(
    ({ state }) => batch.phase === "deploying" && (state === "due" || state === "deploying"),
  );
  const tasks = [...new Set([...view.tasks.filter((task) => isInBatch(view, task)), ...awaitingRelease(view)])];
  const next = left ? left.map(({ name }) => `deploy ${name}`) : [await deploys(project, view, tasks)];
  return [`go on with batch ${batch.number} from ${batch.phase}: ${ids(tasksOf(batch))}`, ...next];
}

async function shipping(project: Project, view: View, planned: Plan, unwritten: Task[]): Promise<string[]> {
  const chosen = nextBatch(view, planned, project.settings, unwritten);
  const tasks = chosen.map(({ task }) => task);
  const carried = awaitingRelease(view);
  if (tasks.length + carried.length === 0) return view.shipping?.owed.length ? [await deploys(project, view, [])] : [];
  const subsystem = chosen[0]?.subsystem;
  const caveat = tasks.some(isUnplaced) ? ", or those of them that turn out to share a subsystem" : "";
  return [
    ...tasks.filter(({ folder }) => folder < "4").map(road),
    `ship batch ${(view.shipping?.batches ?? 0) + 1}${subsystem ? ` (${subsystem})` : ""}: ${ids([...tasks, ...carried])}${caveat}`,
    await deploys(project, view, [...tasks, ...carried]),
  ];
}

export async function forecast(project: Project, view: View, planned: Plan, force: boolean): Promise<string[]> {
  const { repository, settings } = project;
  const { batch, halt } = view.shipping ?? {};
  const underWay = batch && !halt ? await goingOn(project, view, batch) : [];
  if (standstill(project, Date.now(), force)) return underWay;
  const { writes, checks } = dailyCap(repository, settings.limits, Date.now()) ? { writes: [], checks: [] } : planned;
  const pushes = view.order.filter((task) => {
    const isRouted = planned.route === "pull" || (planned.route === "ship" && hasOwnPull(task.record));
    const approved = isRouted && task.folder === "5-in-review" && approvedIn(view, task);
    return approved && !isDelivered(approved.task.record);
  });
  const isStalled = planned.route !== "ship" || halt || batch?.waiting?.isForPerson;
  const alone = isStalled
    ? [...writes.slice(0, Math.max(settings.limits.writesPerTick, settings.limits.parallel ?? 1)), ...checks].map(road)
    : [];
  return [
    ...view.tasks.flatMap(filing),
    ...pushes.map(({ id }) => `push ${id} to its pull request`),
    ...(isStalled || batch ? underWay : await shipping(project, view, planned, [...checks, ...writes])),
    ...alone,
  ];
}
