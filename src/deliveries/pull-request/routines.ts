// When the loop deals with its own pull requests. poll.ts does the work, and is loaded only then.

import { isDelivered } from "../../board/pulls.ts";
import { isIn } from "../../board/state.ts";
import type { Approved } from "../../engine/approval/approved.ts";
import { isAmong } from "../../engine/scheduler/plan.ts";
import type { Routine } from "../../engine/scheduler/routine.ts";
import { approvedIn } from "../../engine/status/report.ts";
import type { View } from "../../engine/status/view.ts";

/** Asks what has become of each pull request. It calls no agent, so it goes on under PAUSE. */
const follow: Routine = {
  name: "follow",
  phase: "listen",
  isPoll: true,
  due: () => ({ summary: "ask the forge about the base and the loop's pull requests" }),
  wakeAt: ({ settings }, since) => since + (settings.forge?.poll ?? Infinity),
  run: async (context) => (await import("./poll.ts")).pollStates(context),
};

/** Comments, failed CI and conflicts. They come before the pushes, so that no work is pushed that is known to be wrong. */
const feedback: Routine = {
  name: "feedback",
  phase: "respond",
  isPoll: true,
  due({ view, running, isLookOnly }) {
    const claims = view.tasks.filter((task) => task.record?.pulls && !isAmong(task, running));
    return isLookOnly || claims.length === 0 ? undefined : { summary: "read the comments and checks on them", claims };
  },
  run: async (context) => (await import("./poll.ts")).pollFeedback(context),
};

/** Approved work whose pull request does not show it yet. What a batch's pull request shows is left to the batch. */
function unpushed(view: View): Approved[] {
  return view.order.flatMap((task) => {
    const isOurs = isIn(task, "approved") && view.policyOf(task).delivery.name === "pull-request";
    const approved = isOurs && approvedIn(view, task);
    const last = task.record?.pulls?.at(-1);
    return approved && !isDelivered(approved.task.record) && !(last?.isBatch && last.state === "open") ? approved : [];
  });
}

const push: Routine = {
  name: "push",
  phase: "respond",
  due({ view, isOpen, unsettled, running }) {
    const tasks = isOpen ? unpushed(view).map(({ task }) => task) : [];
    const claims = tasks.filter((task) => !unsettled.has(task) && !isAmong(task, running));
    if (claims.length === 0) return undefined;
    const where = claims.length > 1 ? "their pull requests" : "its pull request";
    return { summary: `push ${claims.map(({ id }) => id).join(", ")} to ${where}`, claims };
  },
  run: async (context) => (await import("./poll.ts")).pushApproved(context, unpushed),
};

export const ROUTINES = [follow, feedback, push];
