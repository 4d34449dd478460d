// The entry point of the process that runs a spec. Only this process loads Playwright, and code that an agent wrote.
import fs from "node:fs";
import { json } from "node:stream/consumers";
import type { Browser } from "playwright/test";
import { mountProblem } from "./mount.ts";
import { type RunRequest, SPEC_BEGINS, type SpecReport, signed } from "./report.ts";
import { errorText, runSpec } from "./run-spec.ts";
import { launch, openPage } from "./session.ts";

const request = (await json(process.stdin)) as RunRequest;
const report: SpecReport = { ending: "no-browser", proofs: [], pageErrors: [] };

/** Each phase is on the disk before it begins, so the loop knows in which one a dead process was. */
function reach(ending: SpecReport["ending"]): void {
  report.ending = ending;
  fs.writeFileSync(request.reportFile, signed(request.secret, report));
}

let browser: Browser | undefined;
try {
  browser = await launch(request.browser);
  if (request.signIn) reach("no-sign-in");
  const page = await openPage(browser, request.url, request.signIn);
  if (request.specFile) {
    reach("unfinished");
    await new Promise((written) => process.stdout.write(`\n${SPEC_BEGINS}\n`, written));
    await runSpec(page, request, request.specFile, report);
  } else if (request.mount) {
    reach("unfinished");
    const message = await mountProblem(page, request.url, request.mount);
    report.thrown = message === undefined ? undefined : { kind: "assertion", message };
  } else if (request.signIn) report.state = JSON.stringify(await page.context().storageState());
  reach("finished");
} catch (error) {
  report.said = errorText(error);
  reach(report.ending);
}
await browser?.close();
// A timer that the spec left must not keep the process.
process.exit(0);
