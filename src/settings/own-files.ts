/** Whether a path from the project's root is one of the files that people write for foldloop, or a draft of one. */
export function isFoldloopFile(file: string): boolean {
  return /^(vision(\.\w+)?\.json|foldloop[\w.]*\.yaml)$/i.test(file);
}
