// What the loop and the runner's process say to each other.
import { createHmac } from "node:crypto";

export interface SignIn {
  /** Absolute paths. */
  state?: string;
  script?: string;
  selector: string;
}

export interface RunRequest {
  /** Signs the report. It comes on stdin, which is read to its end before the spec is loaded. */
  secret: string;
  reportFile: string;
  browser: string;
  url: string;
  signIn: SignIn | undefined;
  /** Without one, the runner only starts the browser and signs in. */
  specFile: string | undefined;
  /** Set for the run on the base, which goes on past a failed claim so that each gets its picture. */
  retrace: Retrace | undefined;
  /** In place of a spec: the page at `url` must show the app. What is wrong comes back as `thrown`. */
  mount: Mount | undefined;
}

export interface Mount {
  selector: string;
  timeoutMs: number;
}

/** What the run on the base must repeat from the run with the change. */
export interface Retrace {
  /** How far down each picture was taken. */
  scrolls: number[];
  /** Pages that threw. The spec may never reach them on the base, and an old error would then pass for a new one. */
  paths: string[];
  /** The `id` of an action that timed out. The run only tries that: it goes on past failed assertions, and ends there. */
  until?: string;
}

export interface SpecFailure {
  /** `assertion`: about the page. `timeout`: an action found nothing to act on. `error`: anything else. */
  kind: "assertion" | "timeout" | "error";
  message: string;
  /** The `id` of the action that timed out. */
  action?: string;
}

export interface ClaimResult {
  claim: string;
  /** Assertions on the page that passed inside this `prove`. */
  assertions: number;
  failure?: SpecFailure;
  /** Undefined where the page was not the app's. */
  path?: string;
  scroll: number;
  /** Base64. */
  png?: string;
  /** After a failure: the page's accessibility tree, for an agent that reads no pictures. */
  outline?: string;
}

export interface PageError {
  message: string;
  path: string;
  /** The `id` of the last action on that page. Undefined where the page had merely loaded. */
  after?: string;
}

/** A click, a key press or the like. */
export interface Action {
  /** The same in each run of a spec: where it stands, what it does, and to what. */
  id: string;
  isDone: boolean;
}

export interface SpecReport {
  /** `unfinished`: the spec was loaded, and the process ended before the runner's final report. */
  ending: "no-browser" | "no-sign-in" | "unfinished" | "finished";
  /** Why it is not `finished`. */
  said?: string;
  proofs: ClaimResult[];
  pageErrors: PageError[];
  /** The actions that the spec began. */
  actions?: Action[];
  /** What went wrong outside every `prove`. */
  thrown?: SpecFailure;
  /** A rule that the spec broke. */
  breach?: string;
  /** The signed-in browser state, for the checker to explore with. */
  state?: string;
}

/** The runner prints this line when the spec's own time begins. */
export const SPEC_BEGINS = "[the spec begins]";

function signature(secret: string, json: string): string {
  return createHmac("sha256", secret).update(json).digest("hex");
}

/** The spec shares the runner's process, so it can print and write files. It cannot sign. */
export function signed(secret: string, report: SpecReport): string {
  const json = JSON.stringify(report);
  return `${signature(secret, json)}\n${json}`;
}

export function readSigned(secret: string, text: string | undefined): SpecReport | undefined {
  const [mark, json] = text?.split("\n") ?? [];
  return json !== undefined && mark === signature(secret, json) ? JSON.parse(json) : undefined;
}

export function isLoopback(hostname: string): boolean {
  return /^(\.?localhost|.+\.localhost|127\.0\.0\.1|\[::1\])$/.test(hostname);
}

/** The path of an address in the app at `url`, which may call itself by any loopback name. */
export function pathIn(url: string, address: string): string | undefined {
  if (!URL.canParse(address)) return undefined;
  const { hostname, port, pathname, search, hash } = new URL(address);
  return isLoopback(hostname) && port === new URL(url).port ? pathname + search + hash : undefined;
}
