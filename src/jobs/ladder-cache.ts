import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Rung } from "../settings/schema.ts";
import { atNoRisk } from "../system/cache.ts";
import { ifPresent, listFolder, packageVersion, remove, writeAtomic } from "../system/files.ts";
import { hash } from "../system/text.ts";
import type { Reading } from "../verify/reading.ts";
import { isWorthKeeping } from "../verify/runs.ts";
import type { JobContext } from "./job.ts";
import { filesToCopy } from "./prepare.ts";

/** Readings of whole rungs by tree, so a change's reading is the baseline once it is merged. */
export interface ReadingCache {
  recall(tree: string, rung: Rung): Reading | undefined;
  /** A reading that is not worth keeping takes the place of none, and removes the one that it contradicts. */
  keep(tree: string, rung: Rung, reading: Reading): void;
  forget(tree: string, rung: Rung): void;
}

/** The machine changes in ways that no key can hold. */
const KEPT_MS = 7 * 24 * 3_600_000;

export function openReadingCache(context: JobContext): ReadingCache {
  const { repository, settings } = context;
  const folder = path.join(repository.cacheDir, "readings");
  const digest = (file: string): string | undefined =>
    ifPresent(() =>
      createHash("sha256")
        .update(fs.readFileSync(path.join(repository.root, file)))
        .digest("hex"),
    );
  const inputs = hash(
    [packageVersion(), process.version, settings.setup, settings.up, settings.temporal?.queue],
    filesToCopy(context).map((file) => [file, digest(file)]),
    // A submodule stays empty until the person has set it up.
    listFolder(path.join(repository.gitDir, "modules")),
  );
  const fileFor = (tree: string, { run, tests, cold, report }: Rung, isCold = context.isCold): string =>
    path.join(folder, `${hash(inputs, tree, run, tests, cold, report)}${isCold ? "-cold" : ""}.json`);
  // A cold reading serves a warm job too, and never the other way round.
  const filesFor = (tree: string, rung: Rung): string[] => [
    ...new Set([fileFor(tree, rung), fileFor(tree, rung, false)]),
  ];
  const expired = (file: string): boolean => Date.now() - fs.statSync(file).mtimeMs > KEPT_MS;
  const forget = (tree: string, rung: Rung): void => atNoRisk(() => filesFor(tree, rung).forEach(remove));

  return {
    forget,
    recall: (tree, rung) =>
      atNoRisk(() => {
        const file = fileFor(tree, rung);
        const { sum, reading } = JSON.parse(fs.readFileSync(file, "utf8")) ?? {};
        return sum === hash(reading) && !expired(file) ? (reading as Reading) : undefined;
      }),
    keep(tree, rung, reading) {
      forget(tree, rung);
      if (!isWorthKeeping(reading)) return;
      atNoRisk(() => {
        for (const file of filesFor(tree, rung)) writeAtomic(file, JSON.stringify({ sum: hash(reading), reading }));
        for (const file of listFolder(folder).map((name) => path.join(folder, name))) if (expired(file)) remove(file);
      });
    },
  };
}
