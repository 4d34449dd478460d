// Format checks that print only the names of files: `prettier -l`, `gofmt -l` and the like.
import { MAX_FAILURES } from "../output/limits.ts";
import { NOT_FORMATTED } from "./formatters.ts";
import type { ReaderContext, ToolReader } from "./reader.ts";

export const FILE_LIST = "file list";

export function fileList(context: ReaderContext): ToolReader {
  const files = new Set<string>();
  return {
    line(text) {
      if (context.fileLists.line(text) && files.size <= MAX_FAILURES) files.add(context.path(text));
      return false;
    },
    end() {
      if (files.size === 0 || !context.fileLists.counts(true)) return;
      const run = context.open(FILE_LIST, "diagnostics");
      for (const file of files) run.diagnose(file, NOT_FORMATTED, "");
    },
  };
}
