// Gathers what a plan is made from.

import { isPaused } from "../../board/folders.ts";
import { openIncidents } from "../../memory/incidents.ts";
import { inProgressIds } from "../../memory/state.ts";
import { dailyCap } from "../calls/spend.ts";
import type { Project } from "../engine.ts";
import { askFeatures } from "../feature.ts";
import { orderTasks } from "../status/order.ts";
import type { View } from "../status/view.ts";
import type { Schedule } from "./plan.ts";
import { checking, inPhases, writing } from "./plan.ts";
import type { Moment, Routine } from "./routine.ts";
import { newTickLog } from "./routine.ts";
import { opensAt, standstill } from "./standstill.ts";

/** The features' routines and queues, with the engine's own. With `only`, those stand in for the usual work. */
export async function scheduleOf({ wiring, settings }: Project, only?: Schedule): Promise<Schedule> {
  if (only) return inPhases([...only, improving]);
  const theirs = await Promise.all(wiring.features.map(({ routines }) => routines?.(settings) ?? []));
  return inPhases([...theirs.flat(), writing, checking, improving]);
}

/** After a strike or a rejection, and only then, asks for a rule that would have prevented it. */
const improving: Routine = {
  name: "improve",
  phase: "wrap-up",
  due: ({ isOpen, tick, cap, hasIncidents }) =>
    isOpen && !tick.error && !cap && hasIncidents ? { summary: "propose a rule from what went wrong" } : undefined,
  run: async ({ engine, view }) => (await import("./improve.ts")).improve(engine, view),
};

/** The moment at which a tick would begin. A running loop lays what it knows over this. */
export function momentOf(project: Project, view: View, force = false, resumed = inProgressIds(project.place)): Moment {
  const { repository, settings, place } = project;
  const now = Date.now();
  const isInHours = force || opensAt(settings.window, now) === undefined;
  return {
    project,
    view,
    order: orderTasks(view, new Set(resumed)),
    now,
    running: [],
    isInHours,
    isOpen: isInHours && !isPaused(place.dir),
    isLookOnly: isLookOnly(project, force),
    cap: dailyCap(repository, settings.limits, now),
    isAgentAway: false,
    // A rule that was proposed in a copy would be thrown away with it.
    hasIncidents: !repository.original && openIncidents(repository.stateDir).length > 0,
    unsettled: new Set(),
    maxTasks: Infinity,
    worked: new Set(),
    tick: newTickLog(),
  };
}

/** While nothing may start and nothing is under way, the loop only looks at the board, and files nothing. */
export function isLookOnly(project: Project, force = false): boolean {
  const underWay = askFeatures(project, (feature) => feature.underWay?.(project));
  return underWay === undefined && standstill(project, Date.now(), force) !== undefined;
}
