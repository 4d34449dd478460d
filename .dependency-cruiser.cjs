// Imports point one way: a folder may use those in the rows below its own, and no others.
const LAYERS = [
  ["cli"],
  ["web"],
  ["collab", "plugin", "sources/import"],
  ["engine|gates|deliveries|sources/tracker|draft-reviews|vision|pulls"],
  ["ladder|app|workers"],
  ["jobs"],
  ["memory"],
  ["board", "diff", "agents", "forge"],
  ["settings"],
  ["system"],
];

const direction = LAYERS.flatMap((row, depth) =>
  row.map((folder) => ({
    name: `${folder}-imports-only-downwards`,
    severity: "error",
    from: { path: `^src/(${folder})/` },
    to: { path: "^src/", pathNot: `^src/(${[folder, ...LAYERS.slice(depth + 1).flat()].join("|")})/` },
  })),
);

module.exports = {
  forbidden: [
    ...direction,
    {
      name: "every-folder-has-a-layer",
      severity: "error",
      from: { path: "^src/", pathNot: `^src/(${LAYERS.flat().join("|")})/` },
      to: {},
    },
    { name: "no-cycles", severity: "error", from: {}, to: { circular: true } },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
