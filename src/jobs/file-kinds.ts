// Which of the files that a writer leaves are no part of its change, and which ignored ones should have been.
import path from "node:path";
import { isSource } from "../diff/test-files.ts";

const DOTENV = /^\.env($|[.-])|\.env$/;
const TEMPLATE = /[.-](example|sample|template|dist|schema|defaults)(\.env)?$|^(example|sample|template)\.env$/;
const KEY_STORE =
  /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(key|p12|pfx|jks|keystore|ppk)$|^\.(netrc|pgpass|git-credentials)$/;
const PRIVATE_KEY = /^-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----\r?$/m;
const INSTALLED = /^(node_modules|bower_components|\.pnpm-store|\.venv|__pycache__)$/;

/** Why a new file must not be committed, judged by its name and the start of its text. */
export function whyNotCommitted(file: string, readStart: () => string): string | undefined {
  const name = path.basename(file);
  if (isSource(name)) return undefined;
  if (DOTENV.test(name) && !TEMPLATE.test(name)) return "it may hold secrets";
  const isProse = /\.(md|rst|adoc|ya?ml|toml|json)$/.test(name);
  return KEY_STORE.test(name) || (!isProse && PRIVATE_KEY.test(readStart())) ? "it is a key" : undefined;
}

/** The folder of installed packages that a path lies in, or is. */
export function installedFolder(file: string): string | undefined {
  const parts = file.split("/");
  const at = parts.findIndex((part) => INSTALLED.test(part));
  return at < 0 ? undefined : parts.slice(0, at + 1).join("/");
}

const MANIFEST =
  /^(package\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod|pom\.xml|Gemfile|CMakeLists\.txt)$|\.(csproj|gradle|gradle\.kts)$/;
/** What tools write beside a manifest. Deeper down, `build` or `vendor` may well be a folder of source. */
const OUTPUT = /^(dist|build|out|target|obj|vendor|deps|venv|env|te?mp|coverage|htmlcov|site|esm|cjs|umd)([-_.]|$)/;
const NEVER_SOURCE =
  /^\.|^_build$|\.egg-info$|generated|[._](min|gen|bundle|pb|pb2|pb2_grpc|g|d)\.\w+$|-(report|static|results)$|^_version\.py$/;

/** These count as source, except in a folder at the project's root, where a tool has probably written them. */
const MARKUP = /\.(html?|sql|graphql|gql|proto|prisma|erb|ejs|hbs|njk|j2|twig|mdx)$/i;

const stemOf = (file: string): string => path.basename(file).replace(/\..*/, "");

/** Tells source from build output among ignored files, by how the project's committed files are laid out. */
export function sourceDetector(tracked: readonly string[]): {
  mayHoldSource(entry: string): boolean;
  isSource(file: string, entry: string): boolean;
} {
  const roots = new Set([".", ...tracked.filter((file) => MANIFEST.test(path.basename(file))).map(path.dirname)]);
  const sources = tracked.filter(isSource);
  const stems = new Set(sources.map(stemOf));
  const siblings = new Set(sources.map((file) => path.join(path.dirname(file), stemOf(file))));
  const isAtRoot = (entry: string): boolean => roots.has(path.dirname(entry));
  const mayHoldSource = (entry: string): boolean => {
    const name = path.basename(entry);
    return !INSTALLED.test(name) && !NEVER_SOURCE.test(name) && !(isAtRoot(entry) && OUTPUT.test(name));
  };
  return {
    mayHoldSource,
    // A compiler names its output after the source: beside it, or in a folder such as `lib`.
    isSource: (file, entry) =>
      (isSource(file) || (MARKUP.test(file) && !isAtRoot(entry))) &&
      mayHoldSource(file) &&
      !siblings.has(path.join(path.dirname(file), stemOf(file))) &&
      !(file !== entry && isAtRoot(entry) && stems.has(stemOf(file))),
  };
}
