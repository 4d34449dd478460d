// In the runner's process: whether a frontend really shows, which no status code can say.
import { errors, type Page } from "playwright/test";
import { duration } from "../system/text.ts";
import { isBlank } from "./pictures.ts";
import type { Mount } from "./report.ts";
import { errorText } from "./run-spec.ts";

/** An app may mount, and then crash on the first data that it fetches. */
const SETTLE_MS = 3000;

/** What is wrong with the page, as the rest of a sentence. */
export async function mountProblem(
  page: Page,
  url: string,
  { selector, timeoutMs }: Mount,
): Promise<string | undefined> {
  const crash = new Promise<string>((tell) =>
    page.on("pageerror", (error) => tell(`has an uncaught error: ${errorText(error)}`)),
  );
  const look = async (): Promise<string | undefined> => {
    const response = await page.goto(url, { timeout: timeoutMs, waitUntil: "commit" }).catch(errorText);
    if (typeof response === "string") return `did not load: ${response.split("\n", 1)[0]}`;
    if (response && !response.ok()) return `answered with status ${response.status()}`;
    const app = page.locator(selector).filter({ visible: true }).first();
    try {
      await app.waitFor({ timeout: timeoutMs });
    } catch (error) {
      if (error instanceof errors.TimeoutError)
        return `showed nothing that matches ${selector} in ${duration(timeoutMs)}`;
      throw error;
    }
    await page.waitForLoadState("networkidle", { timeout: SETTLE_MS }).catch(() => {});
    if (!(await app.isVisible())) return `showed ${selector}, and then lost it`;
    return isBlank(await page.screenshot()) ? "is blank" : undefined;
  };
  const looked = look();
  // After a crash the browser is closed under it.
  looked.catch(() => {});
  return Promise.race([crash, looked]);
}
