import { createHash, timingSafeEqual } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { MiddlewareHandler } from "hono";

export interface Env {
  Bindings: HttpBindings;
}

const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** For a file that is opened in a tab of its own: it gets no origin, and can run and load nothing. */
export const FILE_POLICY = "sandbox; default-src 'none'; frame-ancestors 'none'";

const HEADERS = {
  "Content-Security-Policy": PAGE_POLICY,
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-store",
  "X-Content-Type-Options": "nosniff",
  "X-DNS-Prefetch-Control": "off",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
};

function isSame(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

/**
 * Lets in only the board's own page. The token is the first part of every path and never a cookie: a browser sends a
 * cookie to every port of a host, and apps that an agent wrote run on the others.
 */
export function guard(token: string): MiddlewareHandler<Env> {
  return async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const { headers, socket, method } = c.env.incoming;
    // Any other name may be a foreign site's, pointed at this machine.
    const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
    if (!hosts.includes(headers.host ?? "")) return c.text("This board answers only on 127.0.0.1.", 403);
    const mayOmitOrigin = method === "GET" || method === "HEAD";
    if (headers.origin === undefined ? !mayOmitOrigin : headers.origin !== `http://${headers.host}`)
      return c.text("This board answers only its own page.", 403);
    if (!isSame(c.req.path.split("/")[1] ?? "", token))
      return c.text("Open the address that foldloop printed. It is new each time the board starts.", 403);
    return next();
  };
}
