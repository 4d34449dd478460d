// The ticket that a task was made from, and the changes of state that its source has yet to be told of.

import { hash } from "../system/text.ts";
import { isDelivered, type Withdrawable } from "./pulls.ts";
import type { TaskRecord } from "./record.ts";
import { stateOf, type TaskState } from "./state.ts";

/** A source's program is given these words, so they are public. */
export type TicketState = Exclude<TaskState, "writing" | "branched" | "checking"> | "working" | "in-review";

export interface StateChange {
  id: string;
  state: TicketState;
  at: number;
  reason?: string;
  verdict?: string;
  /** The program has been started for it, and may have acted. */
  wasTried?: true;
}

export interface OwnTicket extends Withdrawable {
  /** The source's name in the settings. */
  source: string;
  id: string;
  url?: string;
  /** The hash of the title and body that the task holds. */
  text: string;
  state?: TicketState;
  /** Oldest first. */
  untold: StateChange[];
}

function ticketState(record: TaskRecord, last: TicketState | undefined): TicketState {
  const state = stateOf(record);
  if (state === "writing" || state === "branched" || state === "checking") return "working";
  // A task has no run for a moment between two attempts, and none while its parts are worked on.
  if (state === "queued" && (last === "working" || record.split)) return "working";
  // A pull request is seen to be merged a moment before its task is.
  if (state === "approved" && last === "in-review" && record.pulls?.at(-1)?.state === "merged") return last;
  return state === "approved" && isDelivered(record) ? "in-review" : state;
}

/**
 * This goes into the same write as the change itself, so neither a crash nor a quick second change can lose it.
 * A task that `hasStarted` is being worked on before its record shows that.
 */
export function noteStateChange(record: TaskRecord, hasStarted = false): void {
  const { key, ticket, pending, blocked, verdict, abandonedFor } = record;
  // Until a recorded move is made, the folder and the rest of the record disagree.
  if (!ticket || pending.some(({ move }) => move)) return;
  const state = ticketState(record, hasStarted ? "working" : ticket.state);
  if (state === ticket.state) return;
  const at = Date.now();
  const reason = state === "blocked" ? blocked?.reason : state === "abandoned" ? abandonedFor : undefined;
  ticket.state = state;
  ticket.untold.push({ id: hash(key, state, at, ticket.untold.length), state, at, reason, verdict: verdict?.name });
}
