import { spawnSync } from "node:child_process";
import { available } from "../support/needs.ts";

export const PYTHON = ["/usr/bin/python3", "python3"].find(
  (one) => spawnSync(one, ["-m", "pytest", "--version"], { env: { PATH: process.env.PATH } }).status === 0,
);
export const hasPytest = () => available("pytest", PYTHON !== undefined, "sh test/tools/verify/install.sh");
