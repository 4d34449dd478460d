import path from "node:path";
import { type ChangedFile, pathOf } from "./change.ts";
import type { Classify } from "./test-files.ts";

export const isCMakeList = (file: string): boolean => path.posix.basename(file) === "CMakeLists.txt";

const COMMAND = /^(\w+)\s*\(([^()]*)\)$/;
const REGISTERS = /^(add_test|set_tests_properties|(gtest|catch|doctest)_discover_tests)$/;

/** Each command of a list, or a line where a command has parentheses of its own. */
function commandsIn(text: string): string[] {
  const commands = text.replace(/^\s*#.*$/gm, "").match(/\w+\s*\([^()]*\)|\S.*/g) ?? [];
  return commands.map((command) => command.replace(/\s+/g, " "));
}

/** Whether a CMakeLists.txt only gains programs that are built from test files, and tests that run them. */
export function onlyRegistersTests(file: ChangedFile, classify: Classify): boolean {
  const { before, after } = file;
  if (!before || !after || !isCMakeList(pathOf(file))) return false;
  const old = commandsIn(before.text);
  const programs = new Set<string>();
  let kept = 0;
  for (const command of commandsIn(after.text)) {
    if (command === old[kept]) {
      kept++;
      continue;
    }
    const [, name = "", inner = ""] = COMMAND.exec(command) ?? [];
    const words = inner.trim().split(" ");
    const [target = "", ...sources] = words;
    const isTest = (source: string): boolean => classify(path.posix.join(after.path, "..", source)) !== "code";
    const isOwn = name.startsWith("target_") ? programs.has(target) : words.some((word) => programs.has(word));
    if (name === "add_executable" && sources.some(isTest)) programs.add(target);
    else if (!isOwn || !(name.startsWith("target_") || REGISTERS.test(name))) return false;
  }
  return kept === old.length && programs.size > 0;
}
