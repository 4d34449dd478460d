import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { LiveState, Reply } from "../shapes.ts";

export type ActionRequest = { do: string } & Record<string, string | number>;

export interface ActionResult extends Reply {
  good: boolean;
}

/** What every part of the page may know and do. */
export interface PageContext {
  live: LiveState | undefined;
  /** It changes when what is shown may be out of date. */
  version: string;
  /** Success is announced; a refusal is the caller's to show, beside its button. */
  act(action: ActionRequest): Promise<ActionResult>;
  announce(outcome: ActionResult): void;
  open(id: string): void;
}

export const BoardContext = createContext<PageContext | undefined>(undefined);

export function useBoard(): PageContext {
  const board = useContext(BoardContext);
  if (!board) throw new Error("There is no board around this part of the page.");
  return board;
}

/** Relative, so that it carries the token in the page's own path. */
export function address(route: string, query: Record<string, string | number>): string {
  return `${route}?${new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]))}`;
}

const UNREACHABLE = "The board did not answer. Is foldloop still running?";

async function request<T>(url: string, init?: RequestInit): Promise<T> {
  // Under `no-referrer`, some browsers send `Origin: null`, which the server refuses.
  const response = await fetch(url, { referrerPolicy: "same-origin", ...init }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  throw new Error(body?.message ?? UNREACHABLE);
}

export function post(action: ActionRequest): Promise<ActionResult> {
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
  return request<Reply>("act", init).then(
    ({ message }) => ({ message, good: true }),
    ({ message }: Error) => ({ message, good: false }),
  );
}

/** The last answer stays until the next one comes, so an update never blanks the page. */
export function useFetched<T>(url: string, version = ""): { data?: T; error?: string } {
  const [state, setState] = useState<{ data?: T; error?: string }>({});
  useEffect(() => {
    const stale = new AbortController();
    request<T>(url, { signal: stale.signal }).then(
      (data) => stale.signal.aborted || setState({ data }),
      ({ message }: Error) => stale.signal.aborted || setState(({ data }) => ({ data, error: message })),
    );
    return () => stale.abort();
  }, [url, version]);
  return state;
}

/** A hidden tab lets go of its stream: a browser allows only six connections to one server. */
export function useLive(): { live?: LiveState; isLost: boolean } {
  const [state, setState] = useState<{ live?: LiveState; isLost: boolean }>({ isLost: false });
  useEffect(() => {
    let source: EventSource | undefined;
    const connect = (): void => {
      source?.close();
      if (document.hidden) return;
      source = new EventSource("events");
      source.onmessage = ({ data }): void => setState({ live: JSON.parse(data), isLost: false });
      source.onerror = (): void => setState(({ live }) => ({ live, isLost: true }));
    };
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      source?.close();
      document.removeEventListener("visibilitychange", connect);
    };
  }, []);
  return state;
}

/** One request at a time, with its refusal. Buttons stay enabled meanwhile, since a disabled one loses the focus. */
export function useAction(): { isBusy: boolean; refusal?: string; run(action: ActionRequest): Promise<boolean> } {
  const { act } = useBoard();
  const [state, setState] = useState<{ isBusy: boolean; refusal?: string }>({ isBusy: false });
  const run = async (action: ActionRequest): Promise<boolean> => {
    if (state.isBusy) return false;
    setState({ isBusy: true });
    const { good, message } = await act(action);
    setState({ isBusy: false, refusal: good ? undefined : message });
    return good;
  };
  return { ...state, run };
}
