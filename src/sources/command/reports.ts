// Tells a source's program of each change of state, in order.

import { masker } from "../../agents/secrets.ts";
import { reasonFor } from "../../board/reason.ts";
import { loadRecord, saveRecord, type TaskRecord } from "../../board/record.ts";
import { noteStateChange, type OwnTicket, type StateChange, type TicketState } from "../../board/ticket.ts";
import { currentTask, withBoardLock } from "../../board/update.ts";
import type { Engine } from "../../engine/engine.ts";
import type { RoutineContext } from "../../engine/scheduler/routine.ts";
import { EXIT, ExpectedError } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { runSource } from "./program.ts";
import type { Source } from "./settings.ts";

const MESSAGES: Record<TicketState, string> = {
  queued: "foldloop has queued this",
  working: "foldloop is working on this",
  ready: "foldloop has finished the work, which waits for approval",
  approved: "The work has been approved",
  "in-review": "The work is in a pull request",
  merged: "The work has been merged",
  complete: "The task is complete",
  blocked: "foldloop cannot go on without a person",
  paused: "The task has been paused",
  abandoned: "The task has been abandoned",
};

/** The program's stdin, so its field names are public. */
function reportOf(engine: Engine, record: TaskRecord, change: StateChange): object {
  const { id, state, at, verdict, wasTried } = change;
  // Only the task's file has the questions that it is blocked on.
  const task = state === "blocked" && record.ticket?.untold.length === 1 && currentTask(engine.place, record.key);
  const reason = (task && reasonFor(task, record)) || change.reason;
  return {
    version: 1,
    id,
    isRetry: wasTried ?? false,
    ticket: record.ticket?.id,
    task: record.id,
    state,
    at: new Date(at).toISOString(),
    message: `${MESSAGES[state]}.${state === "ready" ? ` Its verdict is: ${verdict ?? "unverified"}.` : ""}`,
    reason: reason ? oneLine(masker(engine.repository, engine.settings)(reason)) : null,
    verdict: verdict ?? null,
    branch: record.branch?.name ?? null,
    pull: record.pulls?.at(-1)?.url ?? null,
    commit: record.merged ?? null,
  };
}

/** This leaves the task's file alone, since the person or the pipeline may be at work on it. */
function editTicket({ place }: Engine, key: string, edit: (ticket: OwnTicket, record: TaskRecord) => void): void {
  withBoardLock(place, () => {
    const record = loadRecord(place.stateDir, key);
    if (!record?.ticket) return;
    edit(record.ticket, record);
    saveRecord(place.stateDir, record);
  });
}

function editUntold(engine: Engine, key: string, edit: (untold: StateChange[]) => StateChange[]): void {
  editTicket(engine, key, (ticket) => {
    ticket.untold = edit(ticket.untold);
  });
}

export function noteStart(engine: Engine, key: string): void {
  editTicket(engine, key, (_, record) => noteStateChange(record, true));
}

/** The try is recorded first, so that after a crash the program knows to ask its tracker before it acts again. */
async function reportOnTask(engine: Engine, source: Source, key: string): Promise<void> {
  for (;;) {
    const record = loadRecord(engine.place.stateDir, key);
    const [change] = record?.ticket?.untold ?? [];
    if (!record || !change) return;
    if (source.report !== undefined) {
      const input = `${JSON.stringify(reportOf(engine, record, change))}\n`;
      editUntold(engine, key, (all) => all.map((one) => (one.id === change.id ? { ...one, wasTried: true } : one)));
      await runSource(engine, source, "report", input);
    }
    editUntold(engine, key, (all) => all.filter(({ id }) => id !== change.id));
  }
}

/** A refusal holds back only its own ticket's later changes, and an outage holds back all. */
export async function reportChanges(
  { engine, attempt }: RoutineContext,
  source: Source,
  records: readonly TaskRecord[],
): Promise<void> {
  for (const { key, id } of records) {
    let isDown = false;
    await attempt(
      () =>
        reportOnTask(engine, source, key).catch((error: unknown) => {
          isDown = error instanceof ExpectedError && error.exitCode === EXIT.later;
          throw error;
        }),
      id,
    );
    if (isDown || engine.signal.aborted) return;
  }
}
