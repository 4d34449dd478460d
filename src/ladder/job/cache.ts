import path from "node:path";
import { commandEnvironment } from "../../agents/environment.ts";
import { sandboxOf } from "../../fence/rules.ts";
import { fencesCode } from "../../jobs/fence.ts";
import type { JobContext } from "../../jobs/job.ts";
import { digestsOfCopies } from "../../jobs/prepare.ts";
import { measureKey } from "../../jobs/variables.ts";
import type { Rung } from "../../settings/schema.ts";
import { openCache } from "../../system/cache.ts";
import { listFolder, packageVersion } from "../../system/files.ts";
import { hash } from "../../system/text.ts";
import type { Reading } from "../reading.ts";
import { isWorthKeeping } from "../runs.ts";
import { rungsBefore } from "./builds.ts";

/** Readings of whole rungs. They are kept by tree, so a change's reading serves as the baseline once it is merged. */
export interface ReadingCache {
  /** Two runs with one key can stand in for each other. */
  keyOf(tree: string, rung: Rung): string;
  recall(tree: string, rung: Rung): Reading | undefined;
  /** This always removes the earlier reading, even where the new one is not fit to be cached. */
  keep(tree: string, rung: Rung, reading: Reading): void;
  forget(tree: string, rung: Rung): void;
}

/** Entries expire, since the machine changes in ways that no key can capture. */
const MAX_AGE_MS = 7 * 24 * 3_600_000;

export function openReadingCache(context: JobContext): ReadingCache {
  const { repository, settings } = context;
  const disk = openCache(path.join(repository.cacheDir, "readings"), { maxAgeMs: MAX_AGE_MS });
  const readInputs = (): string =>
    hash(
      [packageVersion(), process.version, settings.setup, settings.up, settings.temporal?.queue],
      fencesCode(context) && sandboxOf(settings),
      [...digestsOfCopies(context)],
      measureKey(commandEnvironment(repository, settings)),
      // A submodule stays empty until the user has set it up.
      listFolder(path.join(repository.gitDir, "modules")),
    );
  const inputs = readInputs();
  const keyOf = (tree: string, rung: Rung, isCold = context.isCold === true): string => {
    // An earlier rung may build what this one tests.
    const earlier = rungsBefore(settings.verify, rung).map(({ run }) => run);
    return hash(inputs, tree, earlier, rung.run, rung.tests, rung.cold, rung.report, isCold);
  };
  // A reading from a new worktree serves a job in a warm one too, but never the other way round.
  const keysServed = (tree: string, rung: Rung): Set<string> => new Set([keyOf(tree, rung), keyOf(tree, rung, false)]);
  const forget = (tree: string, rung: Rung): void => {
    for (const key of keysServed(tree, rung)) disk.remove(key);
  };

  return {
    keyOf,
    forget,
    recall: (tree, rung) => disk.read<Reading>(keyOf(tree, rung)),
    keep(tree, rung, reading) {
      forget(tree, rung);
      // The user may have edited a `copy` file since the key was made, and the run may have had either version.
      if (!isWorthKeeping(reading) || readInputs() !== inputs) return;
      for (const key of keysServed(tree, rung)) disk.write(key, reading);
    },
  };
}
