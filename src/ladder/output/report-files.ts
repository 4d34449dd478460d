import fs from "node:fs";
import path from "node:path";
import { globSync, isDynamicPattern } from "tinyglobby";
import { ifPresent } from "../../system/files.ts";

/** The files that a rung's `report` names now. Maven and Gradle write one for each class, so it may be a folder or a glob. */
export function reportFiles(root: string, report: string): string[] {
  const full = path.resolve(root, report);
  const found = ifPresent(() => fs.statSync(full));
  if (found?.isFile()) return [full];
  const options = { absolute: true, expandDirectories: false };
  if (found?.isDirectory()) return globSync("**/*.xml", { ...options, cwd: full }).sort();
  // From the root, whose own name may look like a glob.
  const pattern = path.relative(root, full);
  const ignore = pattern.includes("node_modules") ? [] : ["**/node_modules/**"];
  return isDynamicPattern(pattern) ? globSync(pattern, { ...options, cwd: root, ignore }).sort() : [];
}
