import fs from "node:fs";
import path from "node:path";
import type { TaskFile } from "../board/scan.ts";

export const VISION_FILE = "vision.json";
export const VISION_BRANCH = "foldloop-vision";

export function hasVision(root: string): boolean {
  return fs.existsSync(path.join(root, VISION_FILE));
}

/** It is built on the vision's branch, and lands there. */
export function isVisionTask({ content }: TaskFile): boolean {
  return content.scenarios !== undefined;
}
