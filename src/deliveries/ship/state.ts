// The checkpoint's part on shipping. Every phase is written there before it begins.

import { randomBytes } from "node:crypto";
import { updateCheckpoint } from "../../engine/checkpoint.ts";
import { type Engine, namedContext } from "../../engine/engine.ts";
import type { RoutineContext } from "../../engine/scheduler/routine.ts";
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
  newShipping,
  type Phase,
  type Shipping,
  shippingNotes,
} from "./shipping.ts";

/** What every phase works with. */
export type ShipContext = ForgeContext & Pick<RoutineContext, "refresh" | "askSources" | "isInHours" | "noteRefusal">;

/** False: the batch can get no further now. */
export type PhaseStep = (shipper: ShipContext, batch: Batch) => Promise<boolean>;

type Stored = Pick<Engine, "repository">;

export function updateShipping<T>({ repository }: Stored, change: (shipping: Shipping) => T): T {
  return updateCheckpoint(repository, (checkpoint) => {
    const shipping = checkpoint.ship ?? newShipping();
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
    // A batch that was never combined leaves no gap in the numbers.
    if (batch && (batch.head || isMergedPhase(batch))) shipping.batches = batch.number;
    shipping.batch = undefined;
    change?.(shipping);
  });
  forgetDeploys(engine.repository);
  return false;
}

/** The next tick asks again. What needs the person is told to them once. */
export function waitFor({ engine }: ShipContext, batch: Batch, reason: string, isForPerson = false): false {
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
  shipper: ShipContext,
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

export const drop = ({ engine }: ShipContext, fate: Drop["fate"], summary: string): true =>
  enter(engine, "dropping", { drop: { fate, summary } });
