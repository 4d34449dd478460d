// The JSON reports of jest and vitest, mocha, eslint, biome, ruff and mypy, each recognised by its shape.
import { z } from "zod";
import { CAPPED } from "./biome.ts";
import { noTests, type ReaderContext } from "./reader.ts";

const words = z.string().nullish();

const Jest = z.object({
  numTotalTests: z.number(),
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      message: words,
      assertionResults: z.array(
        z.object({
          ancestorTitles: z.array(z.string()),
          title: z.string(),
          status: z.string(),
          failureMessages: z.array(z.string()).nullish(),
        }),
      ),
    }),
  ),
});

const MochaTests = z.array(z.object({ fullTitle: z.string(), file: words, err: z.object({ stack: words }).nullish() }));
const Mocha = z.object({ passes: MochaTests, pending: MochaTests, failures: MochaTests });

const EslintMessage = z.object({
  ruleId: words,
  severity: z.number(),
  message: z.string(),
  line: z.number().nullish(),
});
const Eslint = z.array(z.object({ filePath: z.string(), messages: z.array(EslintMessage) })).min(1);

const Biome = z.object({
  summary: z.object({ errors: z.number() }),
  diagnostics: z.array(
    z.object({
      severity: z.string(),
      category: words,
      description: words,
      message: z.unknown(),
      location: z.object({ path: z.union([z.string(), z.object({ file: z.string() })]).nullish() }).nullish(),
    }),
  ),
});

const RuffMessage = z.object({
  filename: z.string(),
  code: words,
  message: z.string(),
  location: z.object({ row: z.number() }),
});
const Ruff = z.union([z.array(RuffMessage).min(1), RuffMessage.transform((one) => [one])]);

const Mypy = z.object({ file: z.string(), line: z.number(), message: z.string(), code: words, severity: z.string() });

function readJest(report: z.infer<typeof Jest>, context: ReaderContext): void {
  const run = context.open("jest JSON", "tests");
  run.counts = noTests();
  run.listsUnits = true;
  for (const { name: printed, status, message, assertionResults } of report.testResults) {
    const file = context.path(printed);
    for (const test of assertionResults) {
      const name = [...test.ancestorTitles, test.title].filter(Boolean).join(" > ");
      const result = test.status === "passed" || test.status === "failed" ? test.status : "skipped";
      run.count(result, file);
      run.record(result, file, name, test.failureMessages?.join("\n"));
    }
    const explained = assertionResults.some((test) => test.status === "failed");
    const unloaded = message?.includes("● Test suite failed to run");
    if (status === "failed" && (!explained || unloaded)) run.fail("load", file, "", message ?? "");
  }
  run.finish();
}

function readMocha({ passes, pending, failures }: z.infer<typeof Mocha>, context: ReaderContext): void {
  const run = context.open("mocha", "tests");
  const place = (file: string | null | undefined): string => (file ? context.path(file) : "");
  for (const test of passes) run.pass(place(test.file), test.fullTitle);
  for (const test of pending) run.skip(place(test.file), test.fullTitle);
  for (const test of failures) run.fail("test", place(test.file), test.fullTitle, test.err?.stack ?? "");
  run.finish({ passed: passes.length, failed: failures.length, skipped: pending.length });
}

function readBiome({ summary, diagnostics }: z.infer<typeof Biome>, context: ReaderContext): void {
  const run = context.open("biome", "diagnostics");
  for (const { severity, category, description, message, location } of diagnostics) {
    const file = typeof location?.path === "string" ? location.path : location?.path?.file;
    const text = `${category}: ${description ?? (typeof message === "string" ? message : "")}`;
    if (severity === "error" || severity === "fatal") run.diagnose(file ? context.path(file) : "", text, text);
  }
  run.expected = summary.errors;
  if (summary.errors > run.failures.length) run.gap = CAPPED;
}

/** Gives a function that reads a document, and says whether it was a report. */
export function readReport(context: ReaderContext): (document: unknown) => boolean {
  const diagnose = (tool: string, file: string, line: number, message: string): void => {
    context.diagnostics(tool).diagnose(context.path(file), message, `${file}:${line}: ${message}`);
  };
  // A key is looked for first, since logs in JSON can run to millions of lines.
  const format =
    <T>(key: string, schema: z.ZodType<T>, read: (report: T) => void) =>
    (document: unknown): boolean => {
      const first: unknown = Array.isArray(document) ? document[0] : document;
      const report =
        typeof first === "object" && first !== null && key in first ? schema.safeParse(document) : undefined;
      if (report?.success) read(report.data);
      return report?.success === true;
    };
  const formats = [
    format("testResults", Jest, (report) => readJest(report, context)),
    format("passes", Mocha, (report) => readMocha(report, context)),
    format("diagnostics", Biome, (report) => readBiome(report, context)),
    format("filePath", Eslint, (files) => {
      for (const { filePath, messages } of files) {
        for (const { severity, line, message, ruleId } of messages) {
          if (severity === 2) diagnose("eslint", filePath, line ?? 0, `${message.replace(/\.$/, "")} ${ruleId ?? ""}`);
        }
      }
    }),
    format("filename", Ruff, (messages) => {
      for (const each of messages)
        diagnose("ruff", each.filename, each.location.row, `${each.code ?? ""} ${each.message}`);
    }),
    format("severity", Mypy, ({ file, line, message, code, severity }) => {
      if (severity === "error") diagnose("mypy", file, line, `${message} [${code}]`);
    }),
  ];
  return (document) => formats.some((read) => read(document));
}
