// An old failure may stay, but a test that now fails in another way may be reporting new damage.

import { describeAltered, staysAltered } from "../../ladder/comparing/messages.ts";
import { labelsWithVerb } from "../../ladder/failures.ts";
import {
  addReservation,
  filesOf,
  type MeasureState,
  type QuickOrWholeRun,
  type RungResult,
  runAt,
  runBaseAgain,
} from "../../ladder/measure-state.ts";
import type { Failure } from "../../ladder/reading.ts";

const MAX_DESCRIBED = 5;

/**
 * Runs both sides once more before it adds a reservation, since no pattern can tell every random value from a real
 * difference.
 */
export async function reserveAltered(
  state: MeasureState,
  { rung, baseline, reading, comparison }: RungResult,
): Promise<void> {
  const { altered } = comparison;
  if (altered.length === 0) return;
  const again = ({ reading: { failures } }: QuickOrWholeRun, { id }: Failure): Failure | undefined => {
    const found = failures.filter((failure) => failure.id === id);
    return found.length === 1 ? found[0] : undefined;
  };
  const atBase = await runBaseAgain(state, rung, filesOf(altered.map(({ before }) => before)), baseline);
  const at = { commit: state.change.commit, title: "again with the change" };
  const withChange = await runAt(state, at, rung, filesOf(altered.map(({ after }) => after)), reading);
  const lasting = altered.filter((one) =>
    staysAltered(one, { before: again(atBase, one.before), after: again(withChange, one.after) }),
  );
  for (const one of lasting.slice(0, MAX_DESCRIBED))
    addReservation(
      state,
      rung,
      `${one.after.label} was red already, and now fails differently (${describeAltered(one)})`,
    );
  const rest = lasting.slice(MAX_DESCRIBED).map(({ after }) => after);
  if (rest.length > 0) addReservation(state, rung, `${labelsWithVerb(rest, "now fails", "now fail")} differently too`);
}
