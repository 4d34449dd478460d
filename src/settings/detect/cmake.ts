import type { DetectedCheck, ProjectFiles, Stack } from "./project-files.ts";

export function detectCMake(files: ProjectFiles): Stack {
  const hasTests = /^\s*(enable_testing\s*\(|include\s*\(\s*CTest\b)/im.test(files.read("CMakeLists.txt") ?? "");
  const build = files.paths.some((file) => file.startsWith("build/")) ? "cmake-build" : "build";
  const ctest = `ctest --test-dir ${build} --output-on-failure --no-tests=error --output-junit junit.xml`;
  const test: DetectedCheck = {
    purpose: "test",
    run: `cmake -S . -B ${build} && cmake --build ${build} && ${ctest}`,
    report: `${build}/junit.xml`,
  };
  return {
    language: "CMake",
    program: "cmake",
    manifest: "CMakeLists.txt",
    checks: hasTests ? [test] : [],
    makes: [`${build}/`],
    notes: [],
  };
}
