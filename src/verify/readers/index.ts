import { nodeSpec } from "./node-spec.ts";
import type { Desk, Reader } from "./sheet.ts";
import { tap } from "./tap.ts";

/** In the order in which they are offered a line: the strictest formats first, the loosest last. */
export const READERS: readonly ((desk: Desk) => Reader)[] = [tap, nodeSpec];
