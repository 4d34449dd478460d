import type { Api } from "./api.ts";
import type { Checks } from "./checks.ts";
import { allPages } from "./gitea-pages.ts";
import { statusChecks, statusReply } from "./status-checks.ts";

export function giteaChecks(api: Api): Checks {
  return {
    // By index, since times are in whole seconds and pages that are sorted by them overlap.
    checks: async (commit) =>
      statusChecks(await allPages(api, statusReply, "GET statuses/{commit}", { commit, sort: "highestindex" })),
  };
}
