import { recordTick } from "../../src/memory/state.ts";
import { findRepository } from "../../src/system/repository.ts";
import { test as base } from "../support/project.ts";

export const NOON = Date.parse("2026-03-02T12:00:00Z");
export const DAY = 24 * 60 * 60_000;

/** `board` is a board's place with no repository, and a way to record a tick on it. */
export const test = base.extend({
  board: async ({ project }, use) => {
    const place = { dir: project.path("todos"), stateDir: project.path(".git/foldloop") };
    const quiet = { at: NOON, outcome: "idle", inProgress: [], completed: [], escalated: [], stopConditions: [] };
    await use({
      ...place,
      tick: (more = {}) => recordTick(place, { ...quiet, ...more }),
      state: () => project.read("todos/STATE.md"),
      editState: (edit) => project.write({ "todos/STATE.md": edit(project.read("todos/STATE.md")) }),
    });
  },
  repository: async ({ project }, use) => {
    await use(await findRepository(project.create().root));
  },
});

/** The lines under a heading. */
export function section(text, heading) {
  const [, rest = ""] = text.split(new RegExp(`^## ${heading}.*$`, "im"));
  return rest.split(/^## /m)[0].split(/\r?\n/).filter(Boolean);
}
