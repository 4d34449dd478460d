/** The next step after a refusal in these words, from git or from the API. */
export function adviceOn(words: string): string {
  if (/refusing to allow .* to create or update workflow/i.test(words))
    return "A change to .github/workflows needs the `workflow` scope: run `gh auth refresh -s workflow`, or give the token that scope or write access to Workflows.";
  return "Put right what the host names.";
}
