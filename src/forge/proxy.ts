// Node's own `fetch` takes no notice of a proxy in the environment.
import type { Dispatcher } from "undici";
import { ForgeRefusal } from "./forge.ts";

const agents = new Map<string, Dispatcher>();

/** As for git, the name in lower case comes first. */
function nameSet(name: string): string {
  return process.env[name] ? name : name.toUpperCase();
}

/** The variable that names a proxy for this address, if one is set. NO_PROXY may still exempt the host. */
export function proxyVariable(url: string | URL): string | undefined {
  const name = nameSet(new URL(url).protocol === "https:" ? "https_proxy" : "http_proxy");
  return process.env[name] ? name : undefined;
}

function proxyIn(variable: string): string {
  const value = process.env[variable]?.trim() ?? "";
  const address = URL.parse(value.includes("://") ? value : `http://${value}`);
  // undici's SOCKS client always leaves the host's name to the proxy, which is what `socks5h` asks for.
  if (address && /^(https?|socks5h?):$/.test(address.protocol)) return address.href.replace(/^socks5h/, "socks5");
  // The value may hold a password.
  throw new ForgeRefusal(
    `${variable} is not the address of an HTTP or SOCKS5 proxy.`,
    "Give it the form http://proxy.example:3128, or unset it.",
  );
}

/** `fetch`, through the proxy that the environment names for the address. */
export async function hostFetch(url: string | URL, init: RequestInit): Promise<Response> {
  const variable = proxyVariable(url);
  if (!variable) return fetch(url, init);
  const proxy = proxyIn(variable);
  const noProxy = process.env[nameSet("no_proxy")]?.trim() ?? "";
  const undici = await import("undici");
  const key = `${proxy} ${noProxy}`;
  // Proxies commonly allow a tunnel only to the port of HTTPS, so plain HTTP is forwarded.
  const dispatcher =
    agents.get(key) ??
    new undici.EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy, noProxy, proxyTunnel: false });
  agents.set(key, dispatcher);
  // A dispatcher works only with the `fetch` of its own version, whose types differ from Node's in name alone.
  const proxied = undici.fetch as unknown as (url: string | URL, init: object) => Promise<Response>;
  return proxied(url, { ...init, headers: [...new Headers(init.headers)], dispatcher });
}
