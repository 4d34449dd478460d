import type { DetectedCheck, ProjectFiles, Purpose, Stack } from "./project-files.ts";
import { hazardIn } from "./script-checks.ts";
import { readPackage } from "./scripts.ts";

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

const TARGETS: Record<Purpose, string[]> = {
  types: ["typecheck", "type-check", "types", "mypy"],
  lint: ["lint"],
  test: ["test", "tests", "check"],
};

const RULE = /^([\w./ -]+?)\s*::?(?![:=])([^\n;#]*)(?:;(.*)|#.*)?((?:\n(?:\t.*|#.*|[ ]*(?=\n)))*)/gm;

/** The shell lines of a target and of those that it needs or calls, or undefined where there is no such target. */
function recipeOf(text: string, target: string, seen = new Set<string>()): string[] | undefined {
  const rules = [...text.matchAll(RULE)].filter(([, names = ""]) => names.split(" ").includes(target));
  if (rules.length === 0 || seen.has(target)) return undefined;
  seen.add(target);
  return rules.flatMap(([, , needs = "", inline = "", body = ""]) => {
    const lines = `${inline}${body}`.split("\n").map((line) => line.replace(/^[\s@+-]+/, ""));
    const others = [needs, ...lines.filter((line) => /\bmake\b/i.test(line))].join(" ").split(/\s+/).filter(Boolean);
    return [...lines, ...others.flatMap((other) => recipeOf(text, other, seen) ?? [])];
  });
}

/** Makefile targets for the purposes that nothing else serves. */
export function detectMake(files: ProjectFiles, purposes: readonly Purpose[]): Stack | undefined {
  const manifest = MAKEFILES.find((file) => files.paths.includes(file));
  if (manifest === undefined) return undefined;
  const text = (files.read(manifest) ?? "").replaceAll("\r\n", "\n").replaceAll("\\\n", " ");
  const pack = readPackage(files, []);
  const notes: string[] = [];
  const checks = purposes.flatMap((purpose): DetectedCheck[] => {
    for (const target of TARGETS[purpose]) {
      const recipe = recipeOf(text, target);
      const hazard = recipe?.map((line) => hazardIn(line, pack)).find(Boolean);
      if (hazard) notes.push(`\`make ${target}\` ${hazard}, so it is not used.`);
      else if (recipe) return [{ purpose, run: `make -k ${target}` }];
    }
    return [];
  });
  return { language: "Make", program: "make", manifest, checks, makes: [], notes };
}
