import type { Feature } from "../engine/feature.ts";
import type { Routine } from "../engine/scheduler/routine.ts";
import { forgeContextOf } from "../pulls/context.ts";
import { draftNote } from "./files.ts";

const drafting: Routine = {
  name: "draft-reviews",
  phase: "wrap-up",
  isPoll: true,
  due: ({ isOpen, tick }) =>
    isOpen && !tick.error ? { summary: "draft reviews of new pull requests by teammates" } : undefined,
  run: async ({ engine, view, isOpen }) =>
    (await import("./drafts.ts")).draftReviews(forgeContextOf(engine), view.tasks, isOpen),
};

export const reviewDrafts: Feature = {
  routines: async ({ forge }) => (forge ? [drafting] : []),
  notes: ({ settings, place }) => [(settings.forge && draftNote(place)) ?? []].flat(),
};
