import fs from "node:fs";
import path from "node:path";
import type { Rung } from "../settings/schema.ts";
import { readStored, writeJson } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import type { Repository } from "../system/repository.ts";
import { hash } from "../system/text.ts";
import type { Failure } from "./reading.ts";

/** Tests that were seen both to pass and to fail on code without the change. */
export interface FlakyTests {
  has(rung: Rung, failure: Failure): boolean;
  remember(rung: Rung, failures: readonly Failure[]): void;
}

interface Stored {
  version: 1;
  tests: Record<string, { rung: string; label: string; seen: string }>;
}

/** Entries expire, since a test that has been fixed must count again. */
const REMEMBERED_MS = 30 * 24 * 3_600_000;

export function openFlakyTests({ stateDir }: Repository, mask: (text: string) => string): FlakyTests {
  const file = path.join(stateDir, "flaky.json");
  const read = (): Stored["tests"] =>
    Object.fromEntries(
      Object.entries(readStored<Stored>(file, 1)?.tests ?? {}).filter(
        ([, test]) => Date.now() - Date.parse(test?.seen) < REMEMBERED_MS,
      ),
    );
  // Another task may learn of a flaky test while this one is being measured.
  let last: { writtenAt: number | undefined; tests: Stored["tests"] } | undefined;
  const current = (): Stored["tests"] => {
    const writtenAt = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    if (!last || last.writtenAt !== writtenAt) last = { writtenAt, tests: read() };
    return last.tests;
  };
  return {
    has: ({ name }, { id }) => hash(name, id) in current(),
    remember({ name }, failures) {
      // A lint error or a file that does not load says more about the machine than about a test.
      const seen = failures.filter(({ kind }) => kind === "test");
      if (seen.length === 0) return;
      withLock(`${file}.lock`, () => {
        const tests = read();
        for (const { id, label } of seen) {
          tests[hash(name, id)] = { rung: name, label: mask(label), seen: new Date().toISOString() };
        }
        writeJson(file, { version: 1, tests });
        last = undefined;
      });
    },
  };
}
