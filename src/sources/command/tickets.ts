// A source's tickets as the queue: each becomes one task, which then follows its ticket.

import { masker } from "../../agents/secrets.ts";
import { createTask } from "../../board/edit.ts";
import { allRecords } from "../../board/identity.ts";
import { shownText, textHash } from "../../board/outside-text.ts";
import { type FileEdit, recordKeys, type TaskRecord } from "../../board/record.ts";
import { readTaskFile } from "../../board/scan.ts";
import { inertBlock, inertLine } from "../../board/sections.ts";
import { isFiled, isIn } from "../../board/state.ts";
import type { Task } from "../../board/task.ts";
import type { OwnTicket } from "../../board/ticket.ts";
import { ensureRecord, withBoardLock } from "../../board/update.ts";
import { stuck } from "../../engine/attempts/block.ts";
import { type Engine, update } from "../../engine/engine.ts";
import { isAmong } from "../../engine/scheduler/plan.ts";
import type { RoutineContext } from "../../engine/scheduler/routine.ts";
import { feedbackEntry, requestChanges } from "../../pulls/rework.ts";
import { abandon, restore } from "../../pulls/withdrawal.ts";
import { oneLine } from "../../system/text.ts";
import { readTickets, runSource, type Ticket } from "./program.ts";
import { reportChanges } from "./reports.ts";
import type { Source } from "./settings.ts";

interface Intake {
  engine: Engine;
  source: Source;
  mask(text: string): string;
}

/** A task's `loop_ticket`. */
const markOf = (source: string, id: string): string => `${source} ${id}`;

function makeTask({ engine, source, mask }: Intake, { id, url, priority, ...ticket }: Ticket): Task | undefined {
  const title = oneLine(mask(ticket.title), 200) || `Ticket ${id}`;
  const keys = { priority: oneLine(String(priority ?? ""), 40) || undefined, loop_ticket: markOf(source.name, id) };
  const origin = inertLine(`From ticket ${id} in ${source.name}${url ? `: ${url}` : "."}`);
  const what = `${inertBlock(mask(shownText(ticket.body)) || title)}\n\n${origin}`;
  return readTaskFile("1-outstanding", createTask(engine.place, title, keys, what, { name: `${id} ${title}` }));
}

/** Ties a task to its ticket. One that is `known` already has a file from before a crash. */
function takeIn(intake: Intake, ticket: Ticket, known: Task | undefined): void {
  const { engine, source } = intake;
  const { id, url } = ticket;
  withBoardLock(engine.place, () => {
    const task = known ?? makeTask(intake, ticket);
    if (!task) return;
    update(engine, ensureRecord(engine.place, task), (record) => {
      record.ticket = { source: source.name, id, url: url ?? undefined, text: textHash(ticket), untold: [] };
    });
    if (!known) engine.emit({ type: "result", task: task.id, good: true, message: `made from ticket ${id}` });
  });
}

/** Nothing says who made an edit, so by default the person reads it before an agent does. */
function followEdit(
  { source, mask }: Intake,
  record: TaskRecord,
  own: OwnTicket,
  ticket: Ticket,
): FileEdit | undefined {
  own.text = textHash(ticket);
  // Most edits at this point only tick off the work, and a writer with nothing to change strikes out.
  if (isIn(record, "approved")) {
    const finding = `Ticket ${own.id} was edited.`;
    const remark = { id: `edit-${own.text}`, kind: "late" as const, author: source.name, text: "", finding };
    record.remarks = [...(record.remarks ?? []), { ...remark, url: own.url ?? "" }];
    return undefined;
  }
  const now = mask(`${ticket.title}\n\n${shownText(ticket.body)}`);
  const feedback = feedbackEntry(`Ticket ${own.id} was edited, and now says:`, now, now.length);
  if (source.trustEdits) return requestChanges(record, feedback);
  const reason = `Ticket ${own.id} was edited. Read its new text under Feedback, delete that if you do not want it, and move the task to 1-outstanding.`;
  return { ...stuck(record, reason), feedback };
}

/** `ticket` is undefined if it has left the list. */
function followTicket(intake: Intake, first: TaskRecord, ticket: Ticket | undefined): void {
  const { engine, source } = intake;
  let seen = first;
  /** Does nothing if the person has moved the task since it was seen. */
  const change = (decide: (record: TaskRecord, own: OwnTicket) => FileEdit | undefined): void => {
    const { task } = update(engine, seen.key, (record, now) =>
      record.ticket && now?.folder === seen.folder && record.folder === seen.folder
        ? decide(record, record.ticket)
        : undefined,
    );
    seen = task?.record ?? seen;
  };
  const own = seen.ticket;
  if (!own || seen.merged || isIn(seen, "complete")) return;
  // A task that the person has brought back or dropped by hand stays as they left it.
  if (own.isWithdrawn ? !ticket : isIn(seen, "abandoned")) return;
  if (!ticket) {
    // Many trackers move a ticket on when its pull request is opened or merged.
    if (seen.pulls?.some(({ state, isBatch }) => state !== "closed" && !isBatch)) return;
    const message = `Ticket ${own.id} is no longer listed by ${source.name}.`;
    engine.emit({ type: "result", task: seen.id, good: false, message });
    change((record, stored) => abandon(record, stored, message));
    return;
  }
  if (own.isWithdrawn) change(restore);
  if (own.text !== textHash(ticket) && !isIn(seen, "paused", "abandoned"))
    change((record, stored) => followEdit(intake, record, stored, ticket));
}

/** A task that is running follows its ticket at the first poll after it has left the pipeline. */
export async function followTickets(context: RoutineContext, source: Source): Promise<void> {
  const { engine, view, moment } = context;
  const tickets = readTickets(source, await runSource(engine, source, "list"));
  const intake = { engine, source, mask: masker(engine.repository, engine.settings) };
  const isFree = (task: Task): boolean => !task.held && !isAmong(task, moment.running);
  const isOurs = (record: TaskRecord | undefined): boolean => record?.ticket?.source === source.name;
  const onBoard = new Set(view.tasks.map(({ record }) => record?.key));
  const elsewhere = recordKeys(engine.place.stateDir).filter((key) => !onBoard.has(key));
  // A ticket becomes a task once and is told of every change, though the task's file is deleted or unreadable.
  const offBoard = allRecords(engine.place.stateDir, elsewhere).filter(isOurs);
  const records = [...view.tasks.map(({ record }) => record).filter(isOurs), ...offBoard];
  const followed = new Set(records.map((record) => record?.ticket?.id));
  const fresh = [...tickets.values()].filter(({ id }) => !followed.has(id));
  const marked = new Map(view.tasks.map((task) => [task.content.loopKeys.loop_ticket, task]));
  for (const ticket of fresh) {
    const known = marked.get(markOf(source.name, ticket.id));
    if (!known || isFree(known)) takeIn(intake, ticket, known);
  }
  for (const { record } of view.tasks.filter(isFiled).filter(isFree))
    if (isOurs(record)) followTicket(intake, record, tickets.get(record.ticket?.id ?? ""));
  const withNews = offBoard.filter(({ ticket }) => ticket?.untold.length);
  await reportChanges(context, source, withNews);
}
