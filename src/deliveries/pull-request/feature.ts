import { hasOwnPull, isDelivered } from "../../board/pulls.ts";
import type { Delivery, Feature } from "../../engine/feature.ts";

/** Each approved task is pushed, and gets a pull request of its own. */
const delivery: Delivery = {
  name: "pull-request",
  approve: async (engine, approved, view) => (await import("./approve.ts")).approve(engine, approved, view),
  describe: () => "The loop will push it, and open its pull request.",
  court(_, { record }) {
    const isOpen = record !== undefined && isDelivered(record);
    const reason = isOpen ? record.pulls?.at(-1)?.waiting : undefined;
    return { court: reason || record?.merged ? "person" : isOpen && hasOwnPull(record) ? "team" : "loop", reason };
  },
};

export const pullRequests: Feature = {
  policy: (policy, _, { forge }) => forge && { ...policy, delivery },
  routines: async ({ forge }) => (forge ? (await import("./routines.ts")).ROUTINES : []),
};
