// One package, "dep", served on loopback in the layouts of npm, PyPI, cargo's sparse index and Go's module proxy.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { onTestFinished } from "vitest";

const PACK = `
import io, json, sys, tarfile, zipfile
files, out = json.load(sys.stdin), io.BytesIO()
with zipfile.ZipFile(out, "w") if sys.argv[1] == "zip" else tarfile.open(fileobj=out, mode="w:gz") as archive:
    for name, text in files.items():
        entry = tarfile.TarInfo(name)
        entry.size = len(text)
        archive.writestr(name, text) if sys.argv[1] == "zip" else archive.addfile(entry, io.BytesIO(text.encode()))
sys.stdout.buffer.write(out.getvalue())`;

const pack = (kind, files) => execFileSync("/usr/bin/python3", ["-c", PACK, kind], { input: JSON.stringify(files) });
const digest = (kind, bytes) => createHash(kind).update(bytes).digest("hex");

export function npmPages(url) {
  const [name, version] = ["dep", "1.0.0"];
  const manifest = { name, version, bin: { [name]: "index.js" } };
  const files = { "package/package.json": JSON.stringify(manifest), "package/index.js": "#!/usr/bin/env node\n" };
  const [tarball, at] = [pack("tar", files), `/${name}/-/${name}-${version}.tgz`];
  const versions = { [version]: { ...manifest, dist: { tarball: url + at, shasum: digest("sha1", tarball) } } };
  return { [`/${name}`]: JSON.stringify({ name, "dist-tags": { latest: version }, versions }), [at]: tarball };
}

/** `init` installs pytest for a project with tests, so the package goes by that name. */
export function pythonPages() {
  const wheel = "pytest-1.0-py3-none-any.whl";
  return {
    "/simple/pytest/": `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`,
    [`/${wheel}`]: pack("zip", {
      "dep.py": "def main(): pass\n",
      "pytest-1.0.dist-info/entry_points.txt": "[console_scripts]\npytest = dep:main\n",
      "pytest-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: pytest\nVersion: 1.0\n",
      "pytest-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "pytest-1.0.dist-info/RECORD": "dep.py,,\n",
    }),
  };
}

export function cargoPages(url) {
  const manifest = '[package]\nname = "dep"\nversion = "1.0.0"\n';
  const crate = pack("tar", { "dep-1.0.0/Cargo.toml": manifest, "dep-1.0.0/src/lib.rs": "" });
  const cksum = digest("sha256", crate);
  return {
    "/config.json": JSON.stringify({ dl: `${url}/crates` }),
    "/3/d/dep": JSON.stringify({ name: "dep", vers: "1.0.0", deps: [], cksum, features: {}, yanked: false }),
    "/crates/dep/1.0.0/download": crate,
  };
}

export function goPages() {
  const [at, inside, manifest] = [
    "/example.test/dep/@v/v1.0.0",
    "example.test/dep@v1.0.0",
    "module example.test/dep\n",
  ];
  return {
    [`${at}.info`]: '{"Version":"v1.0.0"}',
    [`${at}.mod`]: manifest,
    [`${at}.zip`]: pack("zip", { [`${inside}/go.mod`]: manifest, [`${inside}/dep.go`]: "package dep\n" }),
  };
}

/** Gives the registry's address. */
export async function serve(pagesAt) {
  const server = http.createServer(({ url }, response) => {
    response.writeHead(pages[url] ? 200 : 404, { "content-type": url.endsWith("/") ? "text/html" : "text/plain" });
    response.end(pages[url]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const address = `http://127.0.0.1:${server.address().port}`;
  const pages = pagesAt(address);
  return address;
}
