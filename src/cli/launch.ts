#!/usr/bin/env node
// The binary. Loading code would be most of a short command, so the build is in parts, a command loads only those that
// it needs, and V8's compiled form of each is kept. Node keeps that by itself only from release 22.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { LARGE_BOARD, PARSING_MANY } from "../board/listing.ts";
import { cacheHome, readCachedBytes, writeCachedBytes } from "../system/cache.ts";

/** The build sets this to a hash of all parts, since V8 checks only that cached code has a source of the same length. */
declare const BUILD: string;
/** The build sets this to the libraries that are parts of their own. */
declare const LIBRARIES: string[];

const words = process.argv.slice(2);
const command = /^[a-z]{1,12}$/.exec(words[0] ?? "")?.[0] ?? "other";
const loaded = new Map<string, unknown>();

/** Each has the flag that sets it, and the one that restores V8's default. */
const TUNINGS = {
  /** The optimiser costs more than it saves where no code is hot for long. */
  noOptimiser: ["--no-opt", "--opt"],
  /** For a command that keeps the board until it exits, an early collection of the whole heap frees nothing. */
  noEarlyCollection: ["--no-incremental-marking", "--incremental-marking"],
  /** V8 lets garbage grow to several times what is in use, and starting a process costs more with each megabyte. */
  smallHeap: ["--heap-growing-percent=25", "--heap-growing-percent=0"],
} as const;
type Tuning = keyof typeof TUNINGS;

/**
 * `run` and `worker` mostly start processes, unless the board is large. On a large board the loops of `status` and `tick`
 * end just as they have been optimised, unless `status` has many task files to parse or `tick` has any.
 */
function wanted(): Tuning[] {
  if (command === "run" || command === "worker") return isLarge ? ["smallHeap"] : ["smallHeap", "noOptimiser"];
  if (!isLarge || !(command === "status" || command === "tick")) return [];
  const isHot = command === "status" ? isParsingMany : loaded.has("yaml");
  return isHot ? [] : ["noEarlyCollection", "noOptimiser"];
}

/** None may be set while compiled code is read or written, since V8 accepts that only under the flags it was made with. */
function tune(tunings: Tuning[]): void {
  const flags = [
    ...tuned.filter((one) => !tunings.includes(one)).map((one) => TUNINGS[one][1]),
    ...tunings.filter((one) => !tuned.includes(one)).map((one) => TUNINGS[one][0]),
  ];
  for (const flag of flags) require("node:v8").setFlagsFromString(flag);
  tuned = tunings;
}

let tuned: Tuning[] = [];
let isLarge = false;
let isParsingMany = false;
process.once(LARGE_BOARD, () => {
  isLarge = true;
  tune(wanted());
});
process.on(PARSING_MANY, (isParsing: boolean) => {
  isParsingMany = isParsing;
  tune(wanted());
});

function load(part: string): unknown {
  if (loaded.has(part)) return loaded.get(part);
  const filename = fileURLToPath(new URL(`${path.basename(part)}.cjs`, import.meta.url));
  const use = LIBRARIES.includes(part) ? path.basename(part) : `${part}-${command}`;
  const compiled = path.join(cacheHome(), "compiled", `${BUILD}-${process.version}-${use}`);
  // V8 does not check what it is given, and crashes on damaged code.
  const cachedData = readCachedBytes(compiled);
  tune([]);
  // The build leaves only ASCII, which needs no decoding.
  const script = new Script(fs.readFileSync(filename, "latin1"), { filename, cachedData });
  const size = script.cachedDataRejected ? 0 : (cachedData?.length ?? 0);
  // The code is saved at exit, when it includes every function that was called.
  // Another run may call other functions, so one run in ten saves it again if it has grown.
  if (size === 0 || Math.random() < 0.1) {
    process.once("exit", () => {
      tune([]);
      const data = script.createCachedData();
      if (data.length > 1.02 * size) writeCachedBytes(compiled, data);
    });
  }
  const loadedPart = { exports: {} };
  const requirePart = (name: string): unknown => {
    const library = LIBRARIES.find((one) => `${name}/`.startsWith(`${one}/`));
    return library ? load(library) : require(name);
  };
  script.runInThisContext()(requirePart, loadedPart, import.meta.url);
  loaded.set(part, loadedPart.exports);
  tune(wanted());
  return loadedPart.exports;
}

load(["status", "status --json", "hook stop"].includes(words.join(" ")) && words[0] === command ? "quick" : "main");
