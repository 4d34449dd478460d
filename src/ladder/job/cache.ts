import fs from "node:fs";
import path from "node:path";
import { commandEnvironment } from "../../agents/environment.ts";
import type { JobContext } from "../../jobs/job.ts";
import { digestsOfCopies } from "../../jobs/prepare.ts";
import { measureKey } from "../../jobs/variables.ts";
import type { Rung } from "../../settings/schema.ts";
import { atNoRisk } from "../../system/cache.ts";
import { listFolder, packageVersion, remove, writeAtomic } from "../../system/files.ts";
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
const KEPT_MS = 7 * 24 * 3_600_000;

/** With the file's name, so that one reading cannot stand in for another. */
const sumOf = (file: string, reading: unknown): string => hash(path.basename(file), reading);

export function openReadingCache(context: JobContext): ReadingCache {
  const { repository, settings } = context;
  const folder = path.join(repository.cacheDir, "readings");
  const readInputs = (): string =>
    hash(
      [packageVersion(), process.version, settings.setup, settings.up, settings.temporal?.queue],
      [...digestsOfCopies(context)],
      measureKey(commandEnvironment(repository, settings)),
      // A submodule stays empty until the person has set it up.
      listFolder(path.join(repository.gitDir, "modules")),
    );
  const inputs = readInputs();
  const fileFor = (tree: string, rung: Rung, isCold = context.isCold): string => {
    // An earlier rung may build what this one tests.
    const earlier = rungsBefore(settings.verify, rung).map(({ run }) => run);
    const key = hash(inputs, tree, earlier, rung.run, rung.tests, rung.cold, rung.report);
    return path.join(folder, `${key}${isCold ? "-cold" : ""}.json`);
  };
  // A cold reading serves a warm job too, and never the other way round.
  const filesFor = (tree: string, rung: Rung): string[] => [
    ...new Set([fileFor(tree, rung), fileFor(tree, rung, false)]),
  ];
  const expired = (file: string): boolean => Date.now() - fs.statSync(file).mtimeMs > KEPT_MS;
  const forget = (tree: string, rung: Rung): void => atNoRisk(() => filesFor(tree, rung).forEach(remove));

  return {
    keyOf: fileFor,
    forget,
    recall: (tree, rung) =>
      atNoRisk(() => {
        const file = fileFor(tree, rung);
        const { sum, reading } = JSON.parse(fs.readFileSync(file, "utf8")) ?? {};
        return sum === sumOf(file, reading) && !expired(file) ? (reading as Reading) : undefined;
      }),
    keep(tree, rung, reading) {
      forget(tree, rung);
      // The person may have edited a `copy` file since the key was made, and the run may have had either version.
      if (!isWorthKeeping(reading) || readInputs() !== inputs) return;
      atNoRisk(() => {
        for (const file of filesFor(tree, rung))
          writeAtomic(file, JSON.stringify({ sum: sumOf(file, reading), reading }));
        for (const file of listFolder(folder).map((name) => path.join(folder, name))) if (expired(file)) remove(file);
      });
    },
  };
}
