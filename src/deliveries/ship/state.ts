// The checkpoint's part on shipping. Every phase is written there before it begins.

import { randomBytes } from "node:crypto";
import type { RecordedTask } from "../../board/task.ts";
import type { Approved } from "../../engine/approval/approved.ts";
import { readCheckpoint, updateCheckpoint } from "../../engine/checkpoint.ts";
import { type Engine, namedContext } from "../../engine/engine.ts";
import type { JobContext } from "../../jobs/job.ts";
import type { ForgeContext } from "../../pulls/context.ts";
import { oneLine } from "../../system/text.ts";
import { forgetDeploys } from "./deploy-job.ts";
import {
  type Batch,
  batchName,
  type Drop,
  isMergedPhase,
  type Member,
  type Phase,
  type Shipping,
  shippingNotes,
} from "./shipping.ts";

/** What every phase works with. */
export interface Shipper extends ForgeContext {
  /** The board as it is now: work in 5 that may be merged, by its record's key, and work there that has been. */
  survey(): Promise<{ approved: ReadonlyMap<string, Approved>; merged: RecordedTask[] }>;
  /** Asks the forge about issues again, since one may have been closed while the batch was written. */
  followIssues(): Promise<void>;
  /** The work window is open, and nobody has asked for a stop. */
  mayGoOn(): boolean;
  /** A gate has said no for good. */
  noteRefusal(): void;
}

/** False: the batch can get no further now. */
export type PhaseStep = (shipper: Shipper, batch: Batch) => Promise<boolean>;

type Stored = Pick<Engine, "repository">;

const blank = (): Shipping => ({ note: "", batches: 0, live: {}, owed: [], done: [] });

export function shippingOf({ repository }: Stored): Shipping {
  return readCheckpoint(repository).ship ?? blank();
}

export function updateShipping<T>({ repository }: Stored, change: (shipping: Shipping) => T): T {
  return updateCheckpoint(repository, (checkpoint) => {
    const shipping = checkpoint.ship ?? blank();
    const result = change(shipping);
    const next = shipping.halt
      ? []
      : [shipping.batch ? "`foldloop run` goes on from there." : "No batch is under way."];
    shipping.note = [...shippingNotes(shipping), ...next].join(" ");
    checkpoint.ship = shipping;
    return result;
  });
}

export function updateBatch(engine: Stored, change: (batch: Batch) => unknown): true {
  updateShipping(engine, ({ batch }) => batch && change(batch));
  return true;
}

export function beginBatch(engine: Stored, subsystem: string, members: Member[]): void {
  updateShipping(engine, (shipping) => {
    const phase = members.length > 0 ? "writing" : "merged";
    shipping.batch = { number: shipping.batches + 1, id: randomBytes(3).toString("hex"), subsystem, phase, members };
  });
}

export function enter(engine: Stored, phase: Phase, more: Partial<Batch> = {}): true {
  return updateBatch(engine, (batch) => Object.assign(batch, { phase, waiting: undefined }, more));
}

/** `change` is stored in the same write. */
export function endBatch(engine: Stored, change?: (shipping: Shipping) => void): false {
  updateShipping(engine, (shipping) => {
    const { batch } = shipping;
    // One that came to nothing leaves no gap in the numbers.
    if (batch && (batch.head || isMergedPhase(batch))) shipping.batches = batch.number;
    shipping.batch = undefined;
    change?.(shipping);
  });
  forgetDeploys(engine.repository);
  return false;
}

/** The next tick asks again. What needs the person is told to them once. */
export function waitFor({ engine }: Shipper, batch: Batch, reason: string, isForPerson = false): false {
  const { told = [], waiting } = batch;
  const isNews = isForPerson && waiting?.reason !== reason && !told.includes(reason);
  updateBatch(engine, (stored) =>
    Object.assign(stored, { waiting: { reason, isForPerson } }, isNews && { told: [...told, reason].slice(-10) }),
  );
  if (isNews) engine.emit({ type: "attention", message: `Batch ${batch.number}: ${reason}` });
  return false;
}

/** Stops shipping until the person says so. With `owed`, the batch is over; otherwise it goes on where it stands. */
export function halt(
  shipper: Shipper,
  why: string,
  { service, owed }: { service?: string; owed?: string[] } = {},
): false {
  const { engine } = shipper;
  const reason = oneLine(why, 4000);
  const stop = (shipping: Shipping): void => {
    shipping.halt = { reason, service };
    shipping.owed = [...new Set([...shipping.owed, ...(owed ?? [])])];
  };
  if (owed) endBatch(engine, stop);
  else updateShipping(engine, stop);
  shipper.noteRefusal();
  engine.emit({ type: "attention", message: `Shipping is halted. ${reason}` });
  return false;
}

export const batchContext = (engine: Engine, batch: Batch): JobContext => namedContext(engine, batchName(batch));

export function announce(engine: Engine, batch: Batch, step: string): void {
  engine.emit({ type: "step", task: batchName(batch), step });
}

export function tell(engine: Engine, batch: Batch, good: boolean, message: string): void {
  engine.emit({ type: "result", task: batchName(batch), good, message });
}

export const drop = ({ engine }: Shipper, fate: Drop["fate"], summary: string): true =>
  enter(engine, "dropping", { drop: { fate, summary } });
