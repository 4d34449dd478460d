import picomatch from "picomatch";

/** `case`: a file of tests. `support`: a helper, a fixture or the runner's own settings. */
export type FileRole = "case" | "support" | "snapshot" | "code";
export type Classify = (path: string) => FileRole;

export function matcher(globs: readonly string[]): (path: string) => boolean {
  const plain = (glob: string): string => glob.replace(/^\.\//, "").replace(/\/$/, "");
  // A folder's name stands for all that is in it.
  const widen = (some: string[]): string[] => some.flatMap((glob) => [plain(glob), `${plain(glob)}/**`]);
  const negated = (glob: string): boolean => /^!(?!\()/.test(glob);
  const wanted = globs.filter((glob) => !negated(glob));
  const ignore = widen(globs.filter(negated).map((glob) => glob.slice(1)));
  const matches = picomatch(wanted.length > 0 ? widen(wanted) : "**", { dot: true, ignore });
  return (path) => matches(path);
}

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py[ix]?|go|rs|rb|java|kts?|scala|groovy|cs|fs|swift|c|cc|cpp|cxx|h|hpp|mm?|php|exs?|erl|dart|lua|pl|t|sh|bash|bats|zig|clj[sc]?|hs|ml|r|jl|s?css|less)$/i;

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

const NAMED_AS_TEST =
  /[._-](test|spec|test-d)\.\w+$|\.cy\.[jt]sx?$|(^|\/)(test[_-][^/]*|tests?)\.(py|[cm]?[jt]s|rb|c|cpp|sh)$|[a-z\d](Tests?|IT)\.(java|kt|scala|groovy|cs|swift|php)$/;
const TEST_FOLDER = /(^|\/)([Tt]ests?|__tests__|spec|e2e|cypress|androidTest|[\w.]+\.Tests?)\//;
/** Where `testFiles` is set, only the folders that cannot be the product's own. */
const SURE_TEST_FOLDER = /^tests?\/|(^|\/)__tests__\//;
const HELPER_IN_TESTS = /(^|\/)(_*(helpers?|support|utils?|common|setup|mocks?|factories)|__init__)(\/|\.\w+$)/;
const DATA = /(^|\/)(__fixtures__|__mocks__|testdata)\//;
const DATA_IN_TESTS = /(^|\/)fixtures?\//;
const HELPER =
  /(^|\/)(conftest\.py|pytest\.ini|\.mocharc\.\w+|setupTests\.\w+|(vitest|jest)\.(config|setup|workspace)\.[\w.]+|(test|spec|testing)[_.-]?(helpers?|utils?|support|setup)(\.\w+|\/.*))$/i;
const SNAPSHOT =
  /(^|\/)__(image_|file_)?snapshots__\/|-snapshots\/|\.(snap|snapshot|ambr|golden)$|\.(approved|verified)\.\w+$/;
const SNAPSHOT_IN_TESTS = /(^|\/)(snapshots?|goldens?)\//;
/** These are compiled with the crate, as modules that its code declares, so only a parser can find their tests. */
const RUST_MODULE = /(^|\/)src\/.*\.rs$/;

/**
 * The `testFiles` setting says which files hold tests. Their helpers, fixtures and snapshots are recognised either way.
 */
export function classifier(testFiles: readonly string[] | undefined): Classify {
  const named = testFiles && matcher(testFiles);
  return (path) => {
    const inTests = named ? named(path) || SURE_TEST_FOLDER.test(path) : TEST_FOLDER.test(path);
    if (SNAPSHOT.test(path) || (inTests && SNAPSHOT_IN_TESTS.test(path) && !isSource(path))) return "snapshot";
    if (RUST_MODULE.test(path)) return "code";
    if (DATA.test(path) || HELPER.test(path) || (inTests && DATA_IN_TESTS.test(path))) return "support";
    if (NAMED_AS_TEST.test(path) && isSource(path) && (!named || named(path))) return "case";
    if (!inTests) return "code";
    if (HELPER_IN_TESTS.test(path) || (named && !named(path))) return "support";
    return isSource(path) || path.endsWith(".feature") ? "case" : "support";
  };
}
