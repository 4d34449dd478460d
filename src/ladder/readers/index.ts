import { ava } from "./ava.ts";
import { biome } from "./biome.ts";
import { cargo } from "./cargo.ts";
import { eslint } from "./eslint.ts";
import { fileLine } from "./file-line.ts";
import { fileList } from "./file-list.ts";
import { formatters } from "./formatters.ts";
import { go } from "./go.ts";
import { jest } from "./jest.ts";
import { json } from "./json.ts";
import { junit } from "./junit.ts";
import { minitest } from "./minitest.ts";
import { mocha } from "./mocha.ts";
import { mypy } from "./mypy.ts";
import { nodeSpec } from "./node-spec.ts";
import { prove } from "./prove.ts";
import { pytest } from "./pytest.ts";
import type { ReaderContext, ToolReader } from "./reader.ts";
import { rspec } from "./rspec.ts";
import { rubyLoad } from "./ruby-shared.ts";
import { ruff } from "./ruff.ts";
import { rustc } from "./rustc.ts";
import { tap } from "./tap.ts";
import { testUnit } from "./test-unit.ts";
import { tsc } from "./tsc.ts";
import { unittest } from "./unittest.ts";
import { vitest } from "./vitest.ts";

/** In the order in which they are offered a line: the strictest formats first, the loosest last. */
export const READERS: readonly ((context: ReaderContext) => ToolReader)[] = [
  // This one must see every line, and it keeps none from the others.
  fileList,
  junit,
  json,
  vitest,
  pytest,
  prove,
  tap,
  cargo,
  go,
  unittest,
  minitest,
  testUnit,
  rspec,
  rubyLoad,
  ava,
  nodeSpec,
  jest,
  mocha,
  tsc,
  eslint,
  biome,
  mypy,
  formatters,
  ruff,
  rustc,
  fileLine,
];
