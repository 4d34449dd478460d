import { boardPlace } from "../board/board.ts";
import type { Engine } from "../stages/engine.ts";
import type { Emit } from "../system/events.ts";
import { journal } from "../tick/journal.ts";
import type { Project } from "./project.ts";

/** The engine for a project. Its events go to the journal and to `listeners`. */
export function engineFor({ repository, settings }: Project, signal: AbortSignal, ...listeners: Emit[]): Engine {
  const all = [journal(repository), ...listeners];
  const emit: Emit = (event) => {
    for (const listen of all) listen(event);
  };
  return { repository, settings, place: boardPlace(repository, settings), emit, signal, absences: new Map() };
}
