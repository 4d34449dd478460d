// The bounds within which a run is read, and the words for a run that passes one.
import { MAX_OUTPUT_MB } from "../../system/output.ts";
import type { Gap } from "../reading.ts";

/** For each tool. */
export const MAX_FAILURES = 20_000;
export const MAX_TESTS_IN_PACKAGE = 100_000;
/** A JSON or XML report is often one line. */
export const MAX_DOCUMENT = 24_000_000;
/** The parser holds an unfinished attribute or CDATA section whole. */
export const MAX_XML_SECTION = 32_000_000;
export const MAX_TASKS = 2000;
export const MAX_TOOL_RUNS = 20_000;

const count = (number: number): string => String(number).replace(/000$/, ",000");
const megabytes = (bytes: number): string => `${bytes / 1_000_000} MB`;
const SPLIT = "split the rung into several";
const SHRINK = `keep what the tests print out of the report, or ${SPLIT}`;

/** Each `why` follows "it". */
export const OVER = {
  output: { why: `printed more than the limit of ${MAX_OUTPUT_MB} MB`, fix: "make it print less" },
  json: { why: `wrote a JSON report that is over the limit of ${megabytes(MAX_DOCUMENT)}`, fix: SHRINK },
  xml: { why: `wrote a JUnit report with a line that is over the limit of ${megabytes(MAX_DOCUMENT)}`, fix: SHRINK },
  xmlSection: {
    why: `wrote a JUnit report with a section of text that is over the limit of ${megabytes(MAX_XML_SECTION)}`,
    fix: SHRINK,
  },
  failures: {
    why: `has more failures than the limit of ${count(MAX_FAILURES)} for one tool`,
    fix: `turn off the rule or leave out the files that cause most of them, or ${SPLIT}`,
  },
  tests: { why: `has more tests than the limit of ${count(MAX_TESTS_IN_PACKAGE)} for one Go package`, fix: SPLIT },
  tasks: { why: `runs more tasks than the limit of ${count(MAX_TASKS)}`, fix: SPLIT },
  toolRuns: { why: `starts its tools more often than the limit of ${count(MAX_TOOL_RUNS)} times`, fix: SPLIT },
} satisfies Record<string, Gap>;
