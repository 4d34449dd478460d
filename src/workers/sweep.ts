// What is left of jobs that nobody waits for any more.
import { ForgeRefusal } from "../forge/forge.ts";
import type { JobContext } from "../jobs/job.ts";
import { asTrouble } from "../system/trouble.ts";
import { clientFor } from "./client.ts";
import { ATTEMPTS, Courier } from "./parcel.ts";
import { type HeldTicket, looseTickets, type Ticket } from "./tickets.ts";

/** A remote that cannot be reached leaves the closed ticket, and a later sweep tries again. */
export async function clearAway(courier: Courier, ticket: HeldTicket, attempts: number): Promise<void> {
  try {
    ticket.close(attempts);
    // Some hosts refuse to delete a ref that is not there, and still delete the others.
    await courier
      .drop(ticket.id, attempts)
      .catch((error: unknown) => error instanceof ForgeRefusal || Promise.reject(error));
    ticket.discard();
  } catch (error) {
    if (!asTrouble(error)) throw error;
  } finally {
    ticket.release();
  }
}

/** Cancels those of them that are `isUnwanted`, and removes their refs. */
export async function sweepJobs(
  { repository, settings: { temporal } }: Pick<JobContext, "repository" | "settings">,
  isUnwanted: (ticket: Ticket) => boolean,
): Promise<void> {
  if (!temporal) return;
  const courier = new Courier(repository, temporal.remote);
  const cancel = async ({ id }: Ticket): Promise<unknown> =>
    (await clientFor(temporal, repository.root)).activity
      .getHandle(id)
      .cancel("Nobody waits for it any more.")
      // It may have ended already.
      .catch(() => {});
  const sweep = async (ticket: HeldTicket): Promise<void> => {
    const hasEnded = (): Promise<boolean> =>
      cancel(ticket).then(
        () => true,
        () => false,
      );
    const isOver = isUnwanted(ticket) && (ticket.attempts !== undefined || (await hasEnded()));
    if (isOver) await clearAway(courier, ticket, ticket.attempts ?? ATTEMPTS);
    else ticket.release();
  };
  await Promise.all(looseTickets(repository).map(sweep));
}
