// In the runner's process: the browser, and a page that is signed in.
import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContext, chromium, type Page } from "playwright/test";
import { isLoopback, type SignIn } from "./report.ts";

type State = Awaited<ReturnType<BrowserContext["storageState"]>>;

const ACTION_MS = 10_000;
/** A development server compiles a page when it is first asked for. */
const NAVIGATION_MS = 60_000;
/** Beyond Playwright's own flags, which turn off updates, sync and background networking. */
const QUIET = [
  ...["--disable-quic", "--disable-domain-reliability", "--no-pings", "--disable-gpu"],
  // No flag stops these three from calling Google, at every start or on every form, so each gets an address
  // that needs no network.
  "--autofill-server-url=data:,",
  "--component-updater=url-source=data:,",
  '--gaia-config-contents={"urls":{"list_accounts_url":{"url":"data:,"}}}',
];

export async function launch(executablePath: string): Promise<Browser> {
  const start = (chromiumSandbox: boolean): Promise<Browser> =>
    chromium.launch({ executablePath, chromiumSandbox, args: QUIET, handleSIGTERM: false });
  // Chromium's sandbox cannot start as root, nor in most containers.
  return process.getuid?.() === 0 ? start(false) : start(true).catch(() => start(false));
}

/** The state was saved from the app on another port, and perhaps under another loopback name. */
function movedTo(url: string, { cookies = [], origins = [] }: Partial<State>): State {
  const { hostname, origin } = new URL(url);
  return {
    cookies: cookies.map((cookie) => (isLoopback(cookie.domain) ? { ...cookie, domain: hostname } : cookie)),
    origins: origins.map((saved) => (isLoopback(new URL(saved.origin).hostname) ? { ...saved, origin } : saved)),
  };
}

export async function openPage(browser: Browser, url: string, signIn: SignIn | undefined): Promise<Page> {
  const context = await browser.newContext({
    baseURL: url,
    viewport: { width: 1280, height: 720 },
    reducedMotion: "reduce",
    storageState: signIn?.state ? movedTo(url, JSON.parse(fs.readFileSync(signIn.state, "utf8"))) : undefined,
  });
  context.setDefaultTimeout(ACTION_MS);
  context.setDefaultNavigationTimeout(NAVIGATION_MS);
  const page = await context.newPage();
  if (!signIn) return page;

  if (signIn.script) await (await import(pathToFileURL(signIn.script).href)).default({ page, url });
  else await page.goto(url);
  await page.locator(signIn.selector).filter({ visible: true }).first().waitFor();
  return page;
}
