let loaded: typeof import("fs-native-extensions") | undefined;

/** Loaded on first use, so that commands which only read do not pay for it. */
export function native(): typeof import("fs-native-extensions") {
  loaded ??= require("fs-native-extensions") as typeof import("fs-native-extensions");
  return loaded;
}
