// Bundles the CLI into dist/, or into the folder that is given. src/cli/launch.ts says why there are several parts.
import { createHash } from "node:crypto";
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { buildPage } from "./build-page.mjs";
import { licences } from "./licences.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = path.resolve(root, process.argv[2] ?? "dist");
const LIBRARIES = [
  "zod",
  "yaml",
  "markdown-it",
  "lowlight",
  "diff",
  "luxon",
  "tinyglobby",
  "fs-native-extensions",
  "undici",
  "@pydantic/genai-prices",
  "@vscode/tree-sitter-wasm",
  "@secretlint/core",
  "@secretlint/secretlint-rule-preset-recommend",
  "@modelcontextprotocol/server",
  "@agentclientprotocol/sdk",
];
const PARTS_USED = {
  zod: "z",
  lowlight: "common, createLowlight",
  diff: "diffWordsWithSpace",
  "@modelcontextprotocol/server": "McpServer",
  "@modelcontextprotocol/server/stdio": "serveStdio",
  "@agentclientprotocol/sdk": "client, PROTOCOL_VERSION, RequestError",
};
// A library's several entry points share one part, since they share classes.
const usedOf = (library) =>
  Object.entries(PARTS_USED)
    .filter(([name]) => `${name}/`.startsWith(`${library}/`))
    .map(([name, names]) => `export { ${names} } from "${name}";`)
    .join("\n");
const GRAMMARS = ["javascript", "typescript", "tsx", "python", "go", "rust", "java", "ruby"];
const fileOf = (part) => path.join(outdir, `${path.basename(part)}.cjs`);
const INSTALLED = ["fs-native-extensions", "playwright"];

// zod's sixty other languages are never used.
const englishOnly = {
  name: "english-only",
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export { default as en } from "./en.js";' }));
  },
};

// secretlint's profiler keeps every mark for the life of the process, and searches them all for each new one.
const noProfiler = {
  name: "no-profiler",
  setup({ onLoad }) {
    onLoad({ filter: /@secretlint.profiler./ }, () => ({
      contents: "export const secretLintProfiler = { mark() {} };",
    }));
  },
};

// tree-sitter declares a `require` of its own from an import(), which a part can only make with that same `require`.
const sharedRequire = {
  name: "shared-require",
  setup({ onLoad }) {
    onLoad({ filter: /wasm.tree-sitter\.js$/ }, ({ path: file }) => ({
      contents: readFileSync(file, "utf8").replace(/var require = createRequire\(.*/, ""),
    }));
  },
};

// Node takes longer to load this library's scripts than its binary, so only the binary comes from the installed package.
const installedBinary = {
  name: "installed-binary",
  setup({ onLoad }) {
    onLoad({ filter: /fs-native-extensions.binding\.js$/ }, () => ({
      contents: `const installed = require("node:module").createRequire(importMetaUrl).resolve("fs-native-extensions");
        module.exports = require("require-addon")(".", installed);`,
    }));
  },
};

// For each file that imports one of Node's modules by its default export, esbuild would copy all that module's members.
const sharedDefaults = {
  name: "shared-defaults",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:(fs|os|path)$/, namespace: "file" }, ({ importer, path: name }) =>
      importer.startsWith(path.join(root, "src")) ? { path: name, namespace: "default-of" } : undefined,
    );
    onLoad({ filter: /./, namespace: "default-of" }, ({ path: name }) => ({
      contents: `export { default } from "${name}"; export * from "${name}";`,
    }));
  },
};

// `status` and `hook stop` only read the board and plan. Of the code that a feature loads late, they need its
// settings and its routines' `due`, and never the code that does the work. So their bundle leaves that code out.
const READS_THE_BOARD = /src\/(cli\/(?!wiring)|settings\/|engine\/(?!scheduler))/;
const withoutWork = {
  name: "without-work",
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ kind, importer, path: file }) => {
      const isNeeded = READS_THE_BOARD.test(path.relative(root, importer)) || /\/(settings|routines)\.ts$/.test(file);
      return kind === "dynamic-import" && !isNeeded ? { external: true } : undefined;
    });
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
  plugins: [englishOnly, noProfiler, sharedRequire, installedBinary, sharedDefaults],
  external: INSTALLED,
  metafile: true,
  logLevel: "warning",
};
const script = { ...common, format: "cjs", outExtension: { ".js": ".cjs" } };
// One function, which the launcher compiles and calls. write-file-atomic names its files after __filename.
const part = {
  ...script,
  banner: { js: "(function (require, module, importMetaUrl) {" },
  footer: { js: "})" },
  define: { "import.meta.url": "importMetaUrl", __filename: "importMetaUrl" },
  supported: { "dynamic-import": false },
};
const commands = { ...part, external: [...INSTALLED, ...LIBRARIES] };
const built = await Promise.all([
  build({ ...commands, entryPoints: ["src/cli/main.ts"] }),
  build({ ...commands, entryPoints: ["src/cli/quick.ts"], plugins: [...common.plugins, withoutWork] }),
  ...LIBRARIES.map((name) =>
    build({
      ...part,
      stdin: {
        contents: usedOf(name) || `module.exports = require("${name}");`,
        resolveDir: root,
      },
      // yaml's build for Node reads the environment for every token, and prints them all if LOG_TOKENS is set.
      alias: { yaml: "./node_modules/yaml/browser/index.js" },
      external: [],
      outdir: undefined,
      outfile: fileOf(name),
    }),
  ),
  build({
    ...common,
    format: "esm",
    entryPoints: { "demo-agent": "src/cli/demo/agent.ts", "check-runner": "src/app/runner.ts" },
    // Bundled CommonJS libraries call require() for Node's own modules.
    banner: {
      js: 'import { createRequire as _require } from "node:module"; const require = _require(import.meta.url);',
    },
  }),
  buildPage(root, path.join(outdir, "page")),
]);
const wasm = (name) => path.join(root, "node_modules/@vscode/tree-sitter-wasm/wasm", `${name}.wasm`);
cpSync(wasm("tree-sitter"), path.join(outdir, "grammars/tree-sitter.wasm"));
for (const name of GRAMMARS)
  writeFileSync(path.join(outdir, `grammars/${name}.wasm.gz`), gzipSync(readFileSync(wasm(`tree-sitter-${name}`))));
writeFileSync(path.join(outdir, "LICENSES.txt"), licences(root, built));

const hash = createHash("sha256");
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const file of ["main", "quick", ...LIBRARIES].map(fileOf)) {
  // esbuild escapes what is not ASCII everywhere but in regular expressions.
  const code = readFileSync(file, "utf8").replace(/[\u0080-\uFFFF]/g, escaped);
  writeFileSync(file, code);
  hash.update(code);
}
await build({
  ...script,
  entryPoints: { foldloop: "src/cli/launch.ts" },
  banner: { js: 'const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  define: {
    "import.meta.url": "importMetaUrl",
    BUILD: JSON.stringify(hash.digest("hex").slice(0, 16)),
    LIBRARIES: JSON.stringify(LIBRARIES),
  },
});
chmodSync(path.join(outdir, "foldloop.cjs"), 0o755);
