// `npm run bench -- [GROUP...]`. docs/speed.md has the method.
import fs from "node:fs";
import * as board from "./board.mjs";
import { diff } from "./diff.mjs";
import { fence } from "./fence.mjs";
import { flat } from "./flat.mjs";
import { mutants } from "./mutants.mjs";
import { SCRATCH } from "./support.mjs";
import { web } from "./web.mjs";
import * as work from "./work.mjs";
import { workers } from "./workers.mjs";

const groups = { ...board, ...work, diff, fence, flat, mutants, web, workers };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(groups);
try {
  if (wanted.some((name) => !groups[name])) throw new Error(`The groups are ${Object.keys(groups).join(", ")}.`);
  for (const name of wanted) {
    for await (const { what, value, unit = "", detail, most, least } of groups[name]()) {
      const holds = least === undefined ? value <= most : value >= least;
      const shown = (number) => `${Number(number.toPrecision(number < 2 || number >= 100 ? 3 : 2))}${unit}`;
      const target = least === undefined ? `at most ${shown(most)}` : `at least ${shown(least)}`;
      console.log(`${holds ? "ok  " : "MISS"}  ${what}: ${shown(value)}, ${target}${detail ? ` (${detail})` : ""}`);
      if (!holds) process.exitCode = 1;
    }
  }
} finally {
  fs.rmSync(SCRATCH, { recursive: true, force: true });
}
