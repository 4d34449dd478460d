// Bundles the CLI into dist/, or into the folder that is given. Each command is a chunk that loads only when it is run.
import { chmodSync, rmSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildPage } from "./build-page.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = path.resolve(root, process.argv[2] ?? "dist");

// zod's sixty other languages are never used, and would be parsed at each start.
const englishOnly = {
  name: "english-only",
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export { default as en } from "./en.js";' }));
  },
};

rmSync(outdir, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: {
    foldloop: "src/cli/main.ts",
    "demo-agent": "src/cli/demo/agent.ts",
    "check-runner": "src/check/runner.ts",
  },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // Less to parse at each start. Names stay, so a stack trace can still be read.
  minifyWhitespace: true,
  lineLimit: 120,
  plugins: [englishOnly],
  external: ["fs-native-extensions", "playwright"],
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: { js: 'import { createRequire as _require } from "node:module"; const require = _require(import.meta.url);' },
  // write-file-atomic mixes this into the names of its temporary files.
  define: { __filename: "import.meta.url" },
  logLevel: "warning",
});
await buildPage(root, path.join(outdir, "page"));
chmodSync(path.join(outdir, "foldloop.js"), 0o755);
