import type { Engine, Project } from "../engine/engine.ts";
import { snapshot } from "../engine/scheduler/bookkeeping.ts";
import { journal } from "../engine/status/journal.ts";
import type { Emit } from "../system/events.ts";
import { inert, note } from "./print.ts";

/** The engine for a project. Its events go to the journal and to `listeners`. */
export function engineFor(project: Project, signal: AbortSignal, ...listeners: Emit[]): Engine {
  const all = [journal(project.repository), ...listeners];
  const emit: Emit = (event) => {
    for (const listen of all) listen(event);
  };
  const engine: Engine = { ...project, emit, signal, cooldowns: new Map(), latestSettings: () => engine.settings };
  return engine;
}

/** Takes a snapshot of what the person has just written, since a `git clean` may wipe the board before the next tick. */
export function keepHistory({ repository, place }: Pick<Engine, "repository" | "place">): Promise<void> {
  return snapshot({ repository, place, emit: (event) => event.type === "notice" && note(inert(event.message)) });
}
