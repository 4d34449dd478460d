import { boardPlace } from "../board/board.ts";
import type { Engine } from "../engine/engine.ts";
import { snapshot } from "../engine/scheduler/remember.ts";
import { journal } from "../engine/status/journal.ts";
import type { Emit } from "../system/events.ts";
import { inert, note } from "./print.ts";
import type { Project } from "./project.ts";

/** The engine for a project. Its events go to the journal and to `listeners`. */
export function engineFor({ repository, settings }: Project, signal: AbortSignal, ...listeners: Emit[]): Engine {
  const all = [journal(repository), ...listeners];
  const emit: Emit = (event) => {
    for (const listen of all) listen(event);
  };
  return { repository, settings, place: boardPlace(repository, settings), emit, signal, cooldowns: new Map() };
}

/** After a command that wrote the person's words on the board: no tick may come before the next `git clean`. */
export function keepHistory({ repository, place }: Pick<Engine, "repository" | "place">): Promise<void> {
  return snapshot({ repository, place, emit: (event) => event.type === "notice" && note(inert(event.message)) });
}
