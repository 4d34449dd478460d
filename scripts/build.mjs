// Bundles the CLI into dist/, or into the folder that is given. Each command is set up only when it is run.
import { createHash } from "node:crypto";
import { chmodSync, readFileSync, rmSync } from "node:fs";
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
const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: "node",
  target: "node20.19",
  // Less to parse at each start. Names stay, so a stack trace can still be read.
  minifyWhitespace: true,
  lineLimit: 120,
  plugins: [englishOnly],
  external: ["fs-native-extensions", "playwright"],
  logLevel: "warning",
};
const script = { ...common, format: "cjs", outExtension: { ".js": ".cjs" } };
await Promise.all([
  // One function, which src/cli/launch.ts compiles and calls. write-file-atomic names its files after __filename.
  build({
    ...script,
    entryPoints: { main: "src/cli/main.ts" },
    banner: { js: "(function (require, importMetaUrl) {" },
    footer: { js: "})" },
    define: { "import.meta.url": "importMetaUrl", __filename: "importMetaUrl" },
    supported: { "dynamic-import": false },
  }),
  build({
    ...common,
    format: "esm",
    entryPoints: { "demo-agent": "src/cli/demo/agent.ts", "check-runner": "src/check/runner.ts" },
    // Bundled CommonJS libraries call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as _require } from "node:module"; const require = _require(import.meta.url);',
    },
  }),
  buildPage(root, path.join(outdir, "page")),
]);
const hash = createHash("sha256").update(readFileSync(path.join(outdir, "main.cjs")));
await build({
  ...script,
  entryPoints: { foldloop: "src/cli/launch.ts" },
  banner: { js: 'const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  define: { "import.meta.url": "importMetaUrl", BUILD: JSON.stringify(hash.digest("hex").slice(0, 16)) },
});
chmodSync(path.join(outdir, "foldloop.cjs"), 0o755);
