import fs from "node:fs";
import path from "node:path";

/** The licence of each package that esbuild has put into a bundle. They ask to travel with the code. */
export function licences(root, results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const notices = [...folders].sort().map((folder) => {
    const read = (name) => fs.readFileSync(path.join(root, folder, name), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const file = fs.readdirSync(path.join(root, folder)).find((one) => /^licen[cs]e/i.test(one));
    return `${name} ${version} (${license})\n\n${file ? read(file).trim() : ""}\n`;
  });
  return notices.join(`\n${"-".repeat(80)}\n\n`);
}
