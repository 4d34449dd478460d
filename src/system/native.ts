import { createRequire } from "node:module";

/** Loaded on first use, so that commands which only read do not pay for it. */
export function native(): typeof import("fs-native-extensions") {
  return createRequire(import.meta.url)("fs-native-extensions");
}
