// An old failure may stay, but a test that now fails in another way may be reporting new damage.

import { type Comparing, filesOf, type Passed, type Run, runAt, runBaseAgain } from "../../ladder/climb-state.ts";
import { describeAltered, staysAltered } from "../../ladder/comparing/symptoms.ts";
import { saidOf } from "../../ladder/failures.ts";
import type { Failure } from "../../ladder/reading.ts";

const MOST_DESCRIBED = 5;

/** Both sides run once more, since no pattern can tell every random value from a real difference. */
export async function reserveAltered(gate: Comparing, { rung, baseline, reading, comparison }: Passed): Promise<void> {
  const { altered } = comparison;
  if (altered.length === 0) return;
  const again = ({ reading: { failures } }: Run, { id }: Failure): Failure | undefined => {
    const found = failures.filter((failure) => failure.id === id);
    return found.length === 1 ? found[0] : undefined;
  };
  const atBase = await runBaseAgain(gate, rung, filesOf(altered.map(({ before }) => before)), baseline);
  const at = { commit: gate.change.commit, title: "again with the change" };
  const withChange = await runAt(gate, at, rung, filesOf(altered.map(({ after }) => after)), reading);
  const lasting = altered.filter((one) =>
    staysAltered(one, { before: again(atBase, one.before), after: again(withChange, one.after) }),
  );
  const rest = lasting.slice(MOST_DESCRIBED).map(({ after }) => after);
  const sentences = [
    ...lasting
      .slice(0, MOST_DESCRIBED)
      .map((one) => `${one.after.label} was red already, and now fails differently (${describeAltered(one)})`),
    ...(rest.length > 0 ? [`${saidOf(rest, "now fails", "now fail")} differently too`] : []),
  ];
  gate.reservations.push(...sentences.map((sentence) => `${rung.name}: ${sentence}`));
}
