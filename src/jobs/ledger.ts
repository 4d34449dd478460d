// What agents have cost, by day and by task. A run is recorded before it starts and corrected as its usage comes, so
// one that is killed or lost has been counted already, and recording it again changes nothing.
import fs from "node:fs";
import path from "node:path";
import { ADAPTERS } from "../agents/adapters.ts";
import { Meter, type Usage } from "../agents/meter.ts";
import type { AgentSession } from "../agents/sessions.ts";
import { loadRecord, type Spend, saveRecord } from "../board/record.ts";
import { OWNER } from "../system/descendants.ts";
import { writeJson } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { originalOf, type Repository } from "../system/repository.ts";
import {
  type AgentRun,
  adjustRoleSpend,
  type Day,
  dayFile,
  type OpenRun,
  readDay,
  type SpendByRole,
  spendOf,
} from "./daily-spend.ts";

/** A job on a worker is given up after a week. */
const DAYS = 8;

/** The days on which a run that is still open may have been recorded, latest first. */
function recentDays(repository: Repository): number[] {
  return Array.from({ length: DAYS }, (_, back) => {
    const date = new Date();
    return date.setDate(date.getDate() - back);
  }).filter((at) => fs.existsSync(dayFile(repository, at)));
}

interface Entry {
  /** The cost so far. Undefined means that the provider refused the run, which then counts as no call. */
  usage: Usage | undefined;
  /** The run will never be recorded again. */
  isFinal?: boolean;
  session?: OpenRun["session"];
}

/** Sets what one run has cost. What it has added since it was last recorded counts on the day of `at`. */
export function recordRunSpend(
  repository: Repository,
  run: AgentRun,
  { usage, isFinal, session }: Entry,
  at = Date.now(),
): void {
  const spend = spendOf(usage);
  const change = (byRole: SpendByRole, before: Spend | undefined): SpendByRole =>
    adjustRoleSpend(byRole, run.role, before, spend);
  // Records are written under the board's lock, so that one lock serves for both.
  withLock(path.join(originalOf(repository).stateDir, "board.lock"), () => {
    const day = readDay(repository, at);
    const today = dayFile(repository, at);
    // A run that began before midnight is open in an earlier day's file too.
    const recent = recentDays(repository).map((time) => {
      const file = dayFile(repository, time);
      return { file, day: file === today ? day : readDay(repository, time) };
    });
    const record = run.key === undefined ? undefined : loadRecord(repository.stateDir, run.key);
    if (record) {
      const { [run.id]: before, ...others } = record.counted ?? {};
      // A final entry stays until the next run is recorded, so that repeating it after a crash counts nothing twice.
      const kept = Object.entries(others).filter(([id]) => recent.some((one) => id in one.day.open));
      const counted = { ...Object.fromEntries(kept), [run.id]: spend };
      // Each write is synced to the disk, and a report of usage may say nothing new.
      if (JSON.stringify(counted) !== JSON.stringify(record.counted))
        saveRecord(repository.stateDir, { ...record, spend: change(record.spend, before), counted });
    }
    const holding = recent.filter((one) => run.id in one.day.open);
    const open = isFinal ? closed(day, run.id) : { ...day.open, [run.id]: { ...run, spend, owner: OWNER, session } };
    const next = { ...day, roles: change(day.roles, holding[0]?.day.open[run.id]?.spend), open };
    if (JSON.stringify(next) !== JSON.stringify(day)) writeJson(today, next);
    for (const one of isFinal ? holding : [])
      if (one.file !== today) writeJson(one.file, { ...one.day, open: closed(one.day, run.id) });
  });
}

function closed({ open }: Day, id: string): Day["open"] {
  const { [id]: _, ...others } = open;
  return others;
}

function recount(kind: keyof typeof ADAPTERS, session: AgentSession): Usage | undefined {
  const meter = new Meter(undefined);
  ADAPTERS[kind].readSession?.(session, meter)(true);
  return meter.isEmpty ? undefined : meter.usage;
}

/** Adds what the agents of a killed foldloop spent after it last heard from them. Call it once they have been ended. */
export function settleRunsOf(repository: Repository, owner: string): void {
  for (const at of recentDays(repository)) {
    for (const { id, key, role, session, ...recorded } of Object.values(readDay(repository, at).open)) {
      const usage = recorded.owner === owner && session && recount(session.kind, session);
      if (usage) recordRunSpend(repository, { id, key, role }, { usage, isFinal: true }, at);
    }
  }
}
