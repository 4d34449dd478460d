// Imports point one way: a folder may use those in the rows below its own, and no others.
const FEATURES = [
  "gates/verify",
  "gates/review",
  "gates/check",
  "deliveries/merge",
  "deliveries/pull-request",
  "deliveries/ship",
  "sources/tracker",
  "sources/import",
  "draft-reviews",
  "vision",
  "collab",
  "plugin",
];
const LAYERS = [
  ["cli"],
  ["web"],
  FEATURES,
  ["pulls"],
  ["engine"],
  ["app"],
  ["ladder"],
  ["workers"],
  ["jobs"],
  ["memory"],
  ["board", "diff", "agents", "forge"],
  ["settings"],
  ["system"],
];

// Each of these can be deleted with its commands and its lines in cli/wiring.ts.
const REMOVABLE = { vision: "cli/vision", "deliveries/ship": "cli/ship" };

const within = (folders) => `^src/(${folders.join("|")})/`;

module.exports = {
  forbidden: [
    ...LAYERS.flatMap((row, depth) =>
      row.map((folder) => ({
        name: `${folder}-imports-only-downwards`,
        severity: "error",
        from: { path: within([folder]) },
        to: { path: "^src/", pathNot: within([folder, ...LAYERS.slice(depth + 1).flat()]) },
      })),
    ),
    ...Object.entries(REMOVABLE).map(([folder, commands]) => ({
      name: `only-the-wiring-knows-${folder}`,
      severity: "error",
      from: { pathNot: [within([folder, commands]), "^src/(cli/wiring|web/shapes)\\.ts$"] },
      to: { path: within([folder, commands]), pathNot: `^src/${commands}/commands\\.ts$` },
    })),
    {
      name: "every-folder-has-a-layer",
      severity: "error",
      from: { path: "^src/", pathNot: within(LAYERS.flat()) },
      to: {},
    },
    // Types may refer to each other, as a policy and the engine that it is handed to do. Code may not.
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
