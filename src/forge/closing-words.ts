const CLOSING =
  /(?<![\p{L}\p{N}])(close[sd]?|fix(e[sd])?|resolve[sd]?)(?=[\s:*_`([\\<>]{1,20}(([\w.-]+\/[\w.-]+)?[#!]\d|gh-\d|https?:\/\/\S+\/(issues|pulls?)\/\d))/giu;

/** `Fixes #12` in a body or a commit message closes that issue on merge, whoever wrote it. */
export function withoutClosingWords(text: string): string {
  return text.replace(CLOSING, "Refs");
}
