import config from "../../vitest.config.ts";

export default { test: { ...config.test, include: ["test/upgrade/record.ts"] } };
