// The JSON reports of jest and vitest, mocha, eslint, biome, ruff and mypy, each told by its shape.
import { z } from "zod";
import { CAPPED } from "./biome.ts";
import { type Desk, noTests, type Sheet } from "./sheet.ts";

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

function readJest(report: z.infer<typeof Jest>, desk: Desk): void {
  const sheet = desk.open("jest JSON", "tests");
  sheet.counts = noTests();
  sheet.listsUnits = true;
  for (const { name: printed, status, message, assertionResults } of report.testResults) {
    const file = desk.path(printed);
    for (const test of assertionResults) {
      const name = [...test.ancestorTitles, test.title].filter(Boolean).join(" > ");
      sheet.tally(test.status === "passed" || test.status === "failed" ? test.status : "skipped", file);
      if (test.status === "passed") sheet.pass(file, name);
      else if (test.status === "failed") sheet.fail("test", file, name, test.failureMessages?.join("\n"));
      else sheet.skip(file, name);
    }
    const explained = assertionResults.some((test) => test.status === "failed");
    const unloaded = message?.includes("● Test suite failed to run");
    if (status === "failed" && (!explained || unloaded)) sheet.fail("load", file, "", message ?? "");
  }
  sheet.finish();
}

function readMocha({ passes, pending, failures }: z.infer<typeof Mocha>, desk: Desk): void {
  const sheet = desk.open("mocha", "tests");
  const place = (file: string | null | undefined): string => (file ? desk.path(file) : "");
  for (const test of passes) sheet.pass(place(test.file), test.fullTitle);
  for (const test of pending) sheet.skip(place(test.file), test.fullTitle);
  for (const test of failures) sheet.fail("test", place(test.file), test.fullTitle, test.err?.stack ?? "");
  sheet.counts = { passed: passes.length, failed: failures.length, skipped: pending.length };
  sheet.finish();
}

function readBiome({ summary, diagnostics }: z.infer<typeof Biome>, desk: Desk): void {
  const sheet = desk.open("biome", "diagnostics");
  for (const { severity, category, description, message, location } of diagnostics) {
    const file = typeof location?.path === "string" ? location.path : location?.path?.file;
    const text = `${category}: ${description ?? (typeof message === "string" ? message : "")}`;
    if (severity === "error" || severity === "fatal") sheet.diagnose(file ? desk.path(file) : "", text, text);
  }
  sheet.expected = summary.errors;
  if (summary.errors > sheet.findings.length) sheet.gap = CAPPED;
}

/** Gives a function that reads a document, and says whether it was a report. */
export function readReport(desk: Desk): (document: unknown) => boolean {
  const sheets = new Map<string, Sheet>();
  const diagnose = (tool: string, file: string, line: number, message: string): void => {
    const sheet = sheets.get(tool) ?? desk.open(tool, "diagnostics");
    sheets.set(tool, sheet);
    sheet.diagnose(desk.path(file), message, `${file}:${line}: ${message}`);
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
    format("testResults", Jest, (report) => readJest(report, desk)),
    format("passes", Mocha, (report) => readMocha(report, desk)),
    format("diagnostics", Biome, (report) => readBiome(report, desk)),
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
