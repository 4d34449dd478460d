// Perl's prove, which prints a line for each file and keeps the TAP to itself unless it is verbose.
import { noTests, type ReaderContext, type ToolReader, type ToolRun } from "./reader.ts";

export function prove(context: ReaderContext): ToolReader {
  let run: ToolRun | undefined;
  let file = "";
  let reporting = false;
  let failed = 0;
  /** Diagnostics by file, until the summary says what failed. */
  const named = new Map<string, { name: string; detail: string[] }[]>();
  let detail: string[] | undefined;
  let numbers: number[] = [];
  let lastName: string | undefined;
  const recordFailures = (into: ToolRun): void => {
    // Numbers shift when a test is added above, so names are used where every failure has one.
    const names = named.get(file) ?? [];
    const tests =
      names.length === numbers.length ? names : numbers.map((number) => ({ name: `test ${number}`, detail: [] }));
    for (const { name, detail } of tests) into.fail("test", file, name, [`Failed test: ${name}`, ...detail].join("\n"));
    failed += tests.length;
    numbers = [];
  };
  return {
    line(text) {
      const started = /^(?:\[[\d:]+\] )?(\S+\.\w+) \.{2,}(?: (.*))?$/.exec(text);
      if (started && !reporting) {
        if (!run || run.finished) run = context.open("prove", "tentative tests");
        file = context.path(started[1] ?? "");
        if (!started[2]?.startsWith("skipped")) run.unit(file);
      }
      // Diagnostics come on stderr, so they may come before the line that names their file.
      const at = lastName === undefined ? undefined : /^# {3}at (\S+) line \d+/.exec(text)?.[1];
      if (at && lastName && named.size < 1000) {
        detail = [];
        named.set(context.path(at), [
          ...(named.get(context.path(at)) ?? []).slice(0, 1000),
          { name: lastName, detail },
        ]);
      } else if (detail && detail.length < 10 && /^# {4}/.test(text)) detail.push(text.slice(1, 200).trim());
      else detail = undefined;
      lastName = /^# {3}Failed test '(.*)'$/.exec(text)?.[1];
      if (!run || run.finished) return false;
      const heading = reporting ? /^(\S+) +\(Wstat: .* Failed: (\d+)\)$/.exec(text) : null;
      const list = reporting ? /^ {2}(?:Failed tests?:)? +([\d, -]+)$/.exec(text)?.[1] : undefined;
      const total = /^Files=\d+, Tests=(\d+),/.exec(text);

      if (text === "Test Summary Report") reporting = true;
      if (heading || total) recordFailures(run);
      if (heading) file = context.path(heading[1] ?? "");
      if (list) numbers = numbers.concat(expanded(list)).slice(0, 20_000);
      const died = text.startsWith("  Parse errors:") || (numbers.length === 0 && text.startsWith("  Non-zero "));
      if (reporting && died && run.failures.at(-1)?.place !== file) run.fail("load", file, "", text.trim());
      if (total) {
        run.listsUnits = true;
        run.finish({ ...noTests(), passed: Number(total[1]) - failed, failed });
        named.clear();
        reporting = false;
        failed = 0;
      }
      return false;
    },
  };
}

function expanded(list: string): number[] {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, from, to = from]) =>
    Array.from({ length: Math.min(Number(to) - Number(from) + 1, 20_000) }, (_, index) => Number(from) + index),
  );
}
