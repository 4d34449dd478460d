// pytest names a list or an object in a parametrized test by its argument and its row, as in `test_top[xs1-5]`. So a
// new row renames every row below it.
import type { Failure, TestName } from "../reading.ts";
import { areAlike } from "./messages.ts";
import type { Pairing } from "./pairing.ts";

/** A test's identity without its row number. It is undefined for a test whose number cannot have moved. */
export type RowKey = (test: TestName) => string | undefined;

const NUMBERED = /(?<=[[-])([A-Za-z_]\w*?)(\d+)(?=[-\]])/g;

interface Table {
  rows: number;
  /** The highest number that follows each word. */
  highest: Map<string, number>;
}

const tableOf = ({ place, name }: TestName): string => `${place}\0${name.split("[", 1)[0]}`;

function tablesOf(tests: readonly TestName[]): Map<string, Table> {
  const tables = new Map<string, Table>();
  for (const test of tests.filter(({ name }) => /^[\w:. >]+\[.*\]$/.test(name))) {
    const table = tables.get(tableOf(test)) ?? { rows: 0, highest: new Map() };
    tables.set(tableOf(test), table);
    table.rows++;
    for (const [, word = "", number] of test.name.matchAll(NUMBERED))
      table.highest.set(word, Math.max(table.highest.get(word) ?? 0, Number(number)));
  }
  return tables;
}

export function shiftedRows(before: readonly TestName[], after: readonly TestName[]): RowKey {
  const [oldTables, newTables] = [tablesOf(before), tablesOf(after)];
  return (test) => {
    const [old, now] = [oldTables.get(tableOf(test)), newTables.get(tableOf(test))];
    if (!old || !now || now.rows <= old.rows) return undefined;
    // Rows count from zero, which tells their numbers from values such as `utf8` and `v2`.
    const countsRows = (word: string): boolean =>
      [old, now].every(({ rows, highest }) => (highest.get(word) ?? 0) < rows);
    const name = test.name.replace(NUMBERED, (whole, word: string) => (countsRows(word) ? word : whole));
    return name === test.name ? undefined : `${test.place}\0${name}\0`;
  };
}

/** Pairs a red row with itself under its new number. The message must agree, or another row may have turned red. */
export function withShiftedFailures(pairing: Pairing<Failure, Failure>, rowKey: RowKey): Pairing<Failure, Failure> {
  const pairs = [...pairing.pairs];
  const free = new Map<string | undefined, Set<Failure>>();
  for (const failure of pairing.added) free.set(rowKey(failure), (free.get(rowKey(failure)) ?? new Set()).add(failure));
  free.delete(undefined);
  const gone = pairing.gone.filter((old) => {
    const rows = free.get(rowKey(old));
    const now = [...(rows ?? [])].find((one) => old.detail !== "" && one.detail !== "" && areAlike(old, one));
    if (now && rows?.delete(now)) pairs.push([old, now]);
    return !now;
  });
  const paired = new Set(pairs.map(([, now]) => now));
  return { pairs, gone, added: pairing.added.filter((failure) => !paired.has(failure)) };
}
