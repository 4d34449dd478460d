import { onAnyFiles } from "./formatters.ts";
import type { DetectedCheck, ProjectFiles, Stack } from "./project-files.ts";

export const RUBY_MANIFESTS = ["Gemfile", "Rakefile", ".rspec"];

/** Gems go inside the worktree, since a fenced command cannot write to Ruby's own folders. */
const BUNDLE = "BUNDLE_PATH=.bundle/gems bundle";
/** It corrects only the layout, and fails only for a file that it cannot read. */
const RUBOCOP = "rubocop --fix-layout --fail-level error --force-exclusion --only-recognized-file-types --cache false";
const LOAD_TESTS = `ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].sort.each { |file| require "./#{file}" }' -- -v`;

/** With `-v`, Minitest and test-unit name the tests that pass. */
function testCommand(files: ProjectFiles): string {
  if (files.paths.includes("bin/rails")) return "bin/rails test -v";
  const hasTask = /\bTestTask\b|\btask[ (]+:?["']?test\b/.test(files.read("Rakefile") ?? "");
  return hasTask ? "rake test TESTOPTS=-v" : LOAD_TESTS;
}

/** A coverage floor would fail a run of a few files. */
function withOnly(check: DetectedCheck, files: ProjectFiles): DetectedCheck {
  const helpers = files.paths.filter((file) => /^(\.simplecov|spec\/(\w+_helper|support\/.*)\.rb)$/.test(file));
  const hasFloor = helpers.some((file) => /minimum_coverage|coverage_drop/.test(files.read(file) ?? ""));
  return hasFloor ? check : { ...check, only: `${check.run} {files}` };
}

export function detectRuby(files: ProjectFiles): Stack {
  const usesBundler = files.paths.includes("Gemfile");
  const has = (pattern: RegExp): boolean => files.paths.some((file) => pattern.test(file));
  const check = (label: string, line: string): DetectedCheck => ({
    purpose: "test",
    run: usesBundler ? `${BUNDLE} exec ${line}` : line,
    label,
  });
  const checks = [
    ...(has(/^test\/(.*\/)?(test_(?!helper)[^/]*|[^/]*_test)\.rb$/) ? [check("unit", testCommand(files))] : []),
    ...(has(/^spec\/.*_spec\.rb$/) ? [withOnly(check("rspec", "rspec"), files)] : []),
  ];
  const installs = usesBundler && checks.length > 0;
  const gems = files.paths.filter((file) => /^(Gemfile(\.lock)?|[^/]*\.gemspec)$/.test(file)).map(files.read);
  const usesRubocop = has(/^\.rubocop\.yml$/) && (!usesBundler || gems.some((text) => text?.includes("rubocop")));
  return {
    language: "Ruby",
    program: usesBundler ? "bundle" : "ruby",
    manifest: RUBY_MANIFESTS.find((file) => files.paths.includes(file)) ?? "Gemfile",
    setup: installs ? `${BUNDLE} install` : undefined,
    format: usesRubocop ? onAnyFiles(usesBundler ? `${BUNDLE} exec ${RUBOCOP}` : RUBOCOP) : undefined,
    checks,
    makes: installs ? [".bundle/"] : [],
    notes: [],
  };
}
