import os from "node:os";
import path from "node:path";
import { isFile, settingsPath } from "../system/files.ts";
import type { Environment } from "../system/process.ts";

const NAMES = [
  // Chromium without its windows, which starts much faster.
  "chromium-headless-shell",
  "chromium",
  "google-chrome",
  "google-chrome-stable",
  "chromium-browser",
  "chrome",
  "microsoft-edge",
];
const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"];

function usualPlaces(): string[] {
  const inMacApps = ["/Applications", path.join(os.homedir(), "Applications")].flatMap((folder) =>
    MAC_APPS.map((name) => path.join(folder, `${name}.app`, "Contents", "MacOS", name)),
  );
  const inBins = ["/usr/bin", "/usr/local/bin", "/snap/bin"].flatMap((bin) =>
    NAMES.map((name) => path.join(bin, name)),
  );
  return [...inBins, "/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", ...inMacApps];
}

const isProgram = (file: string): boolean => isFile(file, "run");

/** The browser's full path. One that the settings name is never swapped for another. */
export function findBrowser(
  named: string | undefined,
  root: string,
  env: Environment = process.env,
): string | undefined {
  const folders = (env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const onPath = (name: string): string[] => folders.map((folder) => path.join(folder, name));
  if (named === undefined) return [...NAMES.flatMap(onPath), ...usualPlaces()].find(isProgram);
  return (named.includes("/") ? [settingsPath(root, named)] : onPath(named)).find(isProgram);
}

export function noBrowser(named: string | undefined): string {
  return named === undefined
    ? "no Chromium, Chrome or Edge was found. Install one, or name it as `app.browser`"
    : `\`app.browser\` (${named}) was not found, or is not a program`;
}
