import { slug } from "../../system/text.ts";
import { detectGo } from "./go.ts";
import { detectMake } from "./make.ts";
import { LOCKFILES } from "./managers.ts";
import { detectNode } from "./node.ts";
import { detectPython, PYTHON_MANIFESTS } from "./python.ts";
import { detectRust } from "./rust.ts";
import { readPackage } from "./scripts.ts";
import { foldersWith, inFolder, isInside, PURPOSES, runIn, type Stack, type Survey, within } from "./survey.ts";

export interface DetectedRung {
  name: string;
  run: string;
  tests?: true;
  only?: string;
  report?: string;
  cold?: string[];
}

export type PlacedStack = Stack & { dir: string };

export interface Detection {
  stacks: PlacedStack[];
  setup: string | undefined;
  verify: DetectedRung[];
  /** From the project's root. */
  makes: string[];
  notes: string[];
}

interface Language {
  manifests: string[];
  detect(survey: Survey): Stack;
  /** Whether a project already looks after one in a folder below it. */
  covers(outer: PlacedStack, dir: string, survey: Survey): boolean;
}

const hasTests = ({ checks }: Stack): boolean => checks.some(({ purpose }) => purpose === "test");

const LANGUAGES: Language[] = [
  {
    manifests: ["package.json"],
    detect: detectNode,
    covers(outer, dir, survey) {
      if (readPackage(within(survey, outer.dir), [])?.isWorkspace) return true;
      const lockfiles = Object.values(LOCKFILES).flat();
      return hasTests(outer) && !lockfiles.some((file) => survey.isCommitted(inFolder(dir, file)));
    },
  },
  { manifests: PYTHON_MANIFESTS, detect: detectPython, covers: hasTests },
  // `./...` stops at the edge of a module.
  { manifests: ["go.mod"], detect: detectGo, covers: () => false },
  { manifests: ["Cargo.toml"], detect: detectRust, covers: () => true },
];

const NOT_THE_PROJECT =
  /(^|\/)([._][^/]+|node_modules|vendor|third[-_]?party|examples?|samples?|fixtures?|testdata|templates?|docs?|tests?|e2e|bench(mark)?s?|dist|build|venv)(\/|$)/;
const MAX_DEPTH = 2;

function findStacks(survey: Survey, { manifests, detect, covers }: Language): PlacedStack[] {
  const stacks: PlacedStack[] = [];
  for (const dir of foldersWith(survey, manifests)) {
    if (NOT_THE_PROJECT.test(dir) || dir.split("/").length > MAX_DEPTH) continue;
    if (stacks.some((outer) => isInside(dir, outer.dir) && covers(outer, dir, survey))) continue;
    stacks.push({ ...detect(within(survey, dir)), dir });
  }
  return stacks;
}

/** Quick checks first. A rung is named by its purpose, and then by as much as tells it from the others. */
function ladderOf(stacks: PlacedStack[]): DetectedRung[] {
  return PURPOSES.flatMap((purpose) => {
    const peers = stacks.flatMap((stack) =>
      stack.checks.filter((check) => check.purpose === purpose).map((check) => ({ stack, check })),
    );
    const names = peers.map(({ stack, check }) => {
      const siblings = peers.filter((peer) => peer.stack === stack).length;
      const place = siblings === peers.length ? "" : stack.dir === "." ? stack.language : stack.dir;
      return slug(`${purpose} ${place} ${siblings > 1 ? (check.label ?? "") : ""}`);
    });
    return peers.map(({ stack: { dir }, check }, index): DetectedRung => {
      const name = names[index] ?? purpose;
      const earlier = names.slice(0, index).filter((other) => other === name).length;
      return {
        name: earlier > 0 ? `${name}-${earlier + 1}` : name,
        run: runIn(dir, check.run),
        tests: purpose === "test" || undefined,
        // {files} are from the root, and beside another runner they may not all be this one's.
        only: dir === "." && peers.length === 1 ? check.only : undefined,
        report: check.report && inFolder(dir, check.report),
        cold: check.cold?.length ? check.cold.map((glob) => inFolder(dir, glob)) : undefined,
      };
    });
  });
}

/** What a project's files say about how to set it up and check it. */
export function detect(survey: Survey): Detection {
  const found = LANGUAGES.flatMap((language) => findStacks(survey, language));
  const served = new Set(found.flatMap(({ checks }) => checks.map(({ purpose }) => purpose)));
  const make = detectMake(
    survey,
    PURPOSES.filter((purpose) => !served.has(purpose)),
  );
  const all = make ? [...found, { ...make, dir: "." }] : found;
  const stacks = all.filter(({ checks, setup }) => checks.length > 0 || setup !== undefined);
  const setups = stacks.flatMap(({ dir, setup }) => (!setup ? [] : dir === "." ? setup : `(${runIn(dir, setup)})`));
  return {
    stacks,
    setup: setups.join(" && ") || undefined,
    verify: ladderOf(stacks),
    makes: stacks.flatMap(({ dir, makes }) => makes.map((made) => inFolder(dir, made))),
    notes: all.flatMap(({ dir, notes }) => notes.map((note) => (dir === "." ? note : `In ${dir}: ${note}`))),
  };
}
