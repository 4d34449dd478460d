import { isDelivered, type OwnPull } from "../../board/pulls.ts";
import { isFiled, isIn } from "../../board/state.ts";
import type { RecordedTask, Task } from "../../board/task.ts";
import { currentTask } from "../../board/update.ts";
import { update } from "../../engine/engine.ts";
import type { Pull } from "../../forge/forge.ts";
import { currentBase } from "../../jobs/base.ts";
import type { ForgeContext } from "../../pulls/context.ts";
import { fetchHead } from "../../pulls/rework.ts";
import { isAncestor } from "../../system/commits.ts";
import { readBranch, swapBranch } from "../../system/refs.ts";
import { readComments } from "./comments.ts";
import { findOpened } from "./deliver.ts";
import { followClosing, followMerge, followReopening } from "./endings.ts";
import { reworkFaults } from "./faults.ts";
import { droppedUnder } from "./outgoing.ts";

/** One pull request of the loop's own, and the records of its tasks. */
export interface Followed {
  own: OwnPull;
  keys: string[];
}

/** The pull requests to ask about: those of tasks outside 8 and 9, until `followFor` after they ended. */
export function followedPulls(tasks: readonly Task[], followFor: number, now: number): Followed[] {
  const followed = new Map<number | string, Followed>();
  for (const { record } of tasks.filter(isFiled)) {
    if (isIn(record, "paused", "abandoned")) continue;
    for (const own of record.pulls ?? []) {
      if (now - (own.endedAt ?? now) > followFor) continue;
      const name = own.number ?? record.key;
      followed.set(name, { own, keys: [...(followed.get(name)?.keys ?? []), record.key] });
    }
  }
  return [...followed.values()];
}

/** The task whose latest pull request this is. A batch's pull request has none, since shipping follows it. */
function ownerOf({ engine }: ForgeContext, { own, keys: [key = ""] }: Followed): [RecordedTask, OwnPull] | undefined {
  const task = currentTask(engine.place, key);
  const last = task?.record.pulls?.at(-1);
  if (!task || !last || own.isBatch || task.folder !== task.record.folder) return undefined;
  return last.number === own.number || own.number === undefined ? [task, last] : undefined;
}

/** Asks the host what has become of a pull request, and files its task accordingly. It calls no model. */
export async function followState(host: ForgeContext, followed: Followed): Promise<Pull | undefined> {
  const [task, own] = ownerOf(host, followed) ?? [];
  const { number } = followed.own;
  const pull =
    number === undefined ? task && own && (await findOpened(host, task.record, own)) : await host.forge.pull(number);
  if (!pull || !task || !own || own.state === "merged") return pull;
  if (own.state === "opening" || (own.state === "closed" && pull.state === "open")) followReopening(host, task, pull);
  if (pull.state === "merged") await followMerge(host, task, own, pull);
  if (pull.state === "closed" && own.state !== "closed") followClosing(host, task, pull);
  return pull;
}

/** Comments, then CI and conflicts. */
export async function followFeedback(
  host: ForgeContext,
  followed: Followed,
  pull: Pull,
  mayCall: () => boolean,
): Promise<void> {
  const isInReview = (task: RecordedTask): boolean => task.folder === "5-in-review" && isDelivered(task.record);
  try {
    await readComments(host, followed.keys, pull, mayCall);
    const [task, own] = (pull.state === "open" && ownerOf(host, followed)) || [];
    // A host can show the head from before a push for a moment, and the CI of that head is out of date.
    const isCurrent = task && own && isInReview(task) && (await isHeadCurrent(host, own, pull));
    if (isCurrent && !(await withdrawIfRewritten(host, task, pull))) await reworkFaults(host, task, own, pull);
  } finally {
    const [task] = (pull.state === "open" && ownerOf(host, followed)) || [];
    if (task) await catchUp(host, task, pull);
  }
}

/** A pull request that would bring back a commit that the base has dropped no longer shows the approval, and is pushed anew. */
async function withdrawIfRewritten(host: ForgeContext, task: RecordedTask, pull: Pull): Promise<boolean> {
  const { engine } = host;
  const { verdict, key } = task.record;
  const head = await fetchHead(host, key, pull);
  if (!verdict || !head) return false;
  const dropped = await droppedUnder(engine.repository, { task, verdict }, await currentBase(engine), head);
  if (dropped.length > 0)
    update(engine, key, ({ pulls }) => void Object.assign(pulls?.at(-1) ?? {}, { approval: undefined }));
  return dropped.length > 0;
}

async function isHeadCurrent({ remote }: ForgeContext, own: OwnPull, { head }: Pull): Promise<boolean> {
  return head.commit === own.pushed?.commit || head.commit === (await remote.tip(own.branch));
}

/** Before rework begins, the branch gains what others have pushed to it, so that the writer builds on that. */
async function catchUp(host: ForgeContext, task: RecordedTask, pull: Pull): Promise<void> {
  const { repository } = host.engine;
  const { branch: known, key } = task.record;
  if (!isIn(task, "queued") || !known || known.borrowed) return;
  const branch = await readBranch(repository, known.name);
  if (!branch || branch.checkout || branch.commit === pull.head.commit) return;
  const head = await fetchHead(host, key, pull);
  if (head && (await isAncestor(repository, branch.commit, head)))
    await swapBranch(repository, branch.name, branch.commit, head);
}
