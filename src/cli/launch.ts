#!/usr/bin/env node
// The binary. Compiling the bundle would be a third of a short command, so V8's compiled form of it is kept, for each
// command. Node does the same by itself only from release 22.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { cacheHome } from "../system/cache-home.ts";

/** The bundle's hash, from the build. V8 itself compares only its length. */
declare const BUILD: string;

const bundle = fileURLToPath(new URL("main.cjs", import.meta.url));
const command = /^[a-z]{1,12}$/.exec(process.argv[2] ?? "")?.[0] ?? "other";
const compiled = path.join(cacheHome(), "compiled", `${BUILD}-${process.version}-${command}`);

/** A cache that cannot be read or written costs only time. */
function atNoRisk<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}

const cachedData = atNoRisk(() => fs.readFileSync(compiled));
const script = new Script(fs.readFileSync(bundle, "utf8"), { filename: bundle, cachedData });
if (!cachedData || script.cachedDataRejected) {
  // At the end, when it holds the functions that were called too.
  process.once("exit", () =>
    atNoRisk(() => {
      fs.mkdirSync(path.dirname(compiled), { recursive: true });
      fs.writeFileSync(`${compiled}.${process.pid}`, script.createCachedData(), { flush: true });
      fs.renameSync(`${compiled}.${process.pid}`, compiled);
    }),
  );
}
script.runInThisContext()(createRequire(bundle), import.meta.url);
