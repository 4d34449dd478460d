// Fetches a log, which is not JSON, may be huge, and may be on another host.
import { hostFetch } from "./proxy.ts";

/** A job fails near its end, so only the end of a long log is kept. */
const MOST_BYTES = 2_000_000;
const MOST_REDIRECTS = 3;

async function endOf(body: AsyncIterable<Uint8Array>): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    while (size - (chunks[0]?.length ?? 0) > MOST_BYTES) size -= chunks.shift()?.length ?? 0;
  }
  const text = Buffer.concat(chunks).subarray(-MOST_BYTES).toString();
  // Half a line may hold half a secret, which nothing would recognise.
  return size > MOST_BYTES ? text.replace(/^[^\n]*\n?/, "") : text;
}

/** GitHub redirects to a signed address in its storage. Only requests to the API carry the token. */
export async function download(
  address: string,
  headers: Record<string, string>,
  deadlineMs: number,
): Promise<string | undefined> {
  const signal = AbortSignal.timeout(deadlineMs);
  try {
    for (let url = new URL(address), sent = headers, hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const reply = await hostFetch(url, { headers: sent, redirect: "manual", signal });
      const isPage = /html/.test(reply.headers.get("content-type") ?? "");
      if (reply.status === 200 && reply.body && !isPage) return await endOf(reply.body);
      await reply.body?.cancel();
      const location = reply.headers.get("location");
      const next = location === null ? undefined : new URL(location, url);
      if (!next || !["https:", url.protocol].includes(next.protocol)) return undefined;
      // The API answers 301 for a repository that has been renamed.
      if (reply.status !== 301 || next.origin !== url.origin) sent = {};
      url = next;
    }
  } catch {
    // A log only helps, so storage that cannot be reached is no outage of the forge.
  }
  return undefined;
}
