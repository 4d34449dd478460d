// Perl's prove, which prints a line for each file and keeps the TAP to itself unless it is verbose.
import { type Desk, noTests, type Reader, type Sheet } from "./sheet.ts";

export function prove(desk: Desk): Reader {
  let sheet: Sheet | undefined;
  let file = "";
  let reporting = false;
  let failed = 0;
  /** Diagnostics by file, until the summary says what failed. */
  const named = new Map<string, { name: string; said: string[] }[]>();
  let said: string[] | undefined;
  let numbers: number[] = [];
  let lastName: string | undefined;
  const settle = (open: Sheet): void => {
    // Numbers shift when a test is added above, so names are used where every failure has one.
    const names = named.get(file) ?? [];
    const use =
      names.length === numbers.length ? names : numbers.map((number) => ({ name: `test ${number}`, said: [] }));
    for (const { name, said } of use) open.fail("test", file, name, [`Failed test: ${name}`, ...said].join("\n"));
    failed += use.length;
    numbers = [];
  };
  return {
    line(text) {
      const started = /^(?:\[[\d:]+\] )?(\S+\.\w+) \.{2,}(?: (.*))?$/.exec(text);
      if (started && !reporting) {
        if (!sheet || sheet.finished) sheet = desk.open("prove", "tentative tests");
        file = desk.path(started[1] ?? "");
        if (!started[2]?.startsWith("skipped")) sheet.unit(file);
      }
      // They come on stderr, so perhaps before their file's own line.
      const at = lastName === undefined ? undefined : /^# {3}at (\S+) line \d+/.exec(text)?.[1];
      if (at && lastName && named.size < 1000) {
        said = [];
        named.set(desk.path(at), [...(named.get(desk.path(at)) ?? []).slice(0, 1000), { name: lastName, said }]);
      } else if (said && said.length < 10 && /^# {4}/.test(text)) said.push(text.slice(1, 200).trim());
      else said = undefined;
      lastName = /^# {3}Failed test '(.*)'$/.exec(text)?.[1];
      if (!sheet || sheet.finished) return false;
      const heading = reporting ? /^(\S+) +\(Wstat: .* Failed: (\d+)\)$/.exec(text) : null;
      const list = reporting ? /^ {2}(?:Failed tests?:)? +([\d, -]+)$/.exec(text)?.[1] : undefined;
      const total = /^Files=\d+, Tests=(\d+),/.exec(text);

      if (text === "Test Summary Report") reporting = true;
      if (heading || total) settle(sheet);
      if (heading) file = desk.path(heading[1] ?? "");
      if (list) numbers = numbers.concat(expanded(list)).slice(0, 20_000);
      const died = text.startsWith("  Parse errors:") || (numbers.length === 0 && text.startsWith("  Non-zero "));
      if (reporting && died && sheet.findings.at(-1)?.place !== file) sheet.fail("load", file, "", text.trim());
      if (total) {
        sheet.counts = { ...noTests(), passed: Number(total[1]) - failed, failed };
        sheet.listsUnits = true;
        sheet.finish();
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
