import { titleOf } from "../board/task.ts";
import { readActivity } from "../engine/status/activity.ts";
import type { Repository } from "../system/repository.ts";
import type { Actions } from "./actions.ts";
import { visible } from "./prose.ts";
import type { LiveState } from "./shapes.ts";
import type { BoardReader, Snapshot } from "./snapshot.ts";

type Listener = (json: string) => void;

/** Looking, and not watching: network disks send no events, and neither does a loop that is killed. */
const LOOK_MS = 600;

/** Gives the way to listen for changes, and to stop. With no page open, nothing is looked at. */
export function feed(repository: Repository, board: BoardReader, actions: Actions): (listener: Listener) => () => void {
  const told = new Map<Listener, string>();
  let snapshot: Snapshot | undefined;
  let isLooking = false;

  const look = async (): Promise<void> => {
    isLooking = told.size > 0;
    if (!isLooking) return;
    // The page asks again when the version changes, and is then told what is wrong.
    snapshot = await board.current().catch(() => undefined);
    const loop = readActivity(repository);
    const task = loop.step && snapshot?.view.tasks.find(({ id }) => id === loop.step?.task);
    const title = task && visible(titleOf(task));
    const live: LiveState = { version: snapshot?.version ?? "unreadable", loop, title, ...actions.approval() };
    const json = JSON.stringify(live);
    for (const [listener, last] of told) {
      told.set(listener, json);
      if (last !== json) listener(json);
    }
    setTimeout(look, LOOK_MS).unref();
  };

  return (listener) => {
    told.set(listener, "");
    if (!isLooking) void look();
    return () => void told.delete(listener);
  };
}
