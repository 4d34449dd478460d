import { expect, test } from "vitest";
import { apiUrl, knownDialect, parseRemote } from "../../src/forge/address.ts";

test.for([
  ["git@github.com:acme/shop.git", "https://api.github.com"],
  ["ssh://git@ssh.github.com:443/acme/shop", "https://api.github.com"],
  ["https://me:secret@www.github.com/acme/shop.git/", "https://api.github.com"],
  ["acme@acme.ghe.com:acme/shop.git", "https://api.acme.ghe.com"],
  ["https://codeberg.org/acme/shop", "https://codeberg.org/api/v1"],
  ["ssh://git@code.example:2222/acme/shop.git", "https://code.example/api/v3"],
  ["http://code.example:3000/git/acme/shop.git", "http://code.example:3000/git/api/v3"],
])("%s is served by %s", ([remote, api]) => {
  const { url, repo } = parseRemote(remote);
  expect([apiUrl(knownDialect(url) ?? "github", url), repo]).toEqual([api, "acme/shop"]);
});

test.for(["", "../shop", "/srv/git/acme/shop.git", "file:///srv/acme/shop", "C:/acme/shop", "https://github.com/acme"])(
  "%j names no forge",
  (remote) => expect(parseRemote(remote)).toBeUndefined(),
);
