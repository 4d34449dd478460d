/**
 * For `describe.runIf(...)`. A suite whose tool is missing is skipped loudly on a person's machine, and fails in CI,
 * where a skip would pass for a green run.
 */
export function available(what: string, present: boolean, howToInstall: string): boolean {
  if (present) return true;
  const message = `${what} is not installed. To install it: ${howToInstall}`;
  if (process.env.CI) throw new Error(message);
  process.stderr.write(`\nSKIPPED: ${message}\n`);
  return false;
}
