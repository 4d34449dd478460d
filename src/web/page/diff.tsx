import type { JSX } from "preact";
import type { ChangeSummary, Diff, FileSummary } from "../shapes.ts";
import { address, useFetched } from "./api.ts";
import { Fold, Refusal } from "./parts.tsx";
import { figure, plural } from "./words.ts";

const SIGNS = { add: "+", del: "−", normal: "", hunk: "" };
/** Files open by themselves while the change is about this small. */
const OPEN = { files: 8, lines: 300 };

function Lines({ url, path }: { url: string; path: string }): JSX.Element {
  const { data, error } = useFetched<Diff>(url);
  if (!data) return error ? <Refusal text={error} /> : <p class="remark">Reading…</p>;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways, which the keyboard must reach */}
      <section class="lines" tabIndex={0} aria-label={`Changes to ${path}`}>
        <table>
          <tbody>
            {data.lines.map((line, nth) => (
              <tr key={nth} class={line.kind}>
                <td>{line.old}</td>
                <td>{line.new}</td>
                <td>{SIGNS[line.kind]}</td>
                <td>{line.text}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      {data.lines.length === 0 && <p class="remark">No lines of text changed.</p>}
      {data.isCut && (
        <p class="remark">
          This is cut short. <code>git diff</code> has all of it.
        </p>
      )}
    </>
  );
}

function Tally({ files }: { files: FileSummary[] }): JSX.Element {
  const sum = (which: "added" | "removed"): string =>
    figure(files.reduce((all, { lines }) => all + (lines?.[which] ?? 0), 0));
  return (
    <span class="tally">
      <span class="added">+{sum("added")}</span> <span class="removed">−{sum("removed")}</span>
    </span>
  );
}

export function Changes({
  id,
  change,
  label,
  isOpen,
}: {
  id: string;
  change: ChangeSummary;
  label: string;
  isOpen: boolean;
}): JSX.Element {
  const { files, commit, base, more } = change;
  const isSmall = ({ lines }: FileSummary): boolean => lines !== null && lines.added + lines.removed <= OPEN.lines;
  const summary = (
    <>
      {label} <span class="soft">{plural(files.length + more, "file")}</span> {more === 0 && <Tally files={files} />}
    </>
  );
  return (
    <Fold label={summary} isOpen={isOpen}>
      {files.map((file, nth) => (
        <Fold
          key={`${base} ${commit} ${file.path}`}
          class="file"
          isOpen={nth < OPEN.files && isSmall(file)}
          label={
            <>
              <span class="path">{file.from ? `${file.from} → ${file.path}` : file.path}</span>
              {file.lines ? <Tally files={[file]} /> : <span class="soft">binary</span>}
            </>
          }
        >
          <Lines url={address("diff", { id, commit, file: nth })} path={file.path} />
        </Fold>
      ))}
      {more > 0 && (
        <p class="remark">
          And {plural(more, "more file")}, which <code>git diff</code> lists.
        </p>
      )}
    </Fold>
  );
}
