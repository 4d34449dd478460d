import type { JSX } from "preact";
import type { Detail, Proof, Review } from "../shapes.ts";
import { address } from "./api.ts";
import { Fold, Text } from "./parts.tsx";
import { plural } from "./words.ts";

function Picture({ url, label, alt }: { url: string; label: string; alt: string }): JSX.Element {
  return (
    <a class="picture" href={url} target="_blank" rel="noopener noreferrer">
      <img src={url} alt={alt} loading="lazy" />
      <span aria-hidden="true">{label}</span>
    </a>
  );
}

function Shot({ id, shot }: { id: string; shot: Proof["shots"][number] }): JSX.Element {
  const { claim, before, after } = shot;
  const picture = (label: string, name: string): JSX.Element => (
    <Picture url={address("proof", { id, name })} label={label} alt={`${label} the change: ${claim}`} />
  );
  return (
    <figure class="shot">
      <figcaption>{claim}</figcaption>
      <div class="pair">
        {before && picture("Before", before)}
        {picture("After", after)}
      </div>
    </figure>
  );
}

export function Shots({ id, proof: { shots, lostShots } }: { id: string; proof: Proof }): JSX.Element {
  return (
    <>
      {shots.length > 0 && (
        <section class="shots" aria-label="The loop's own screenshots">
          {shots.map((shot) => (
            <Shot key={shot.after} id={id} shot={shot} />
          ))}
        </section>
      )}
      {lostShots > 0 && (
        <p class="notice">Not shown: {plural(lostShots, "screenshot")} that the loop took, changed or removed since.</p>
      )}
    </>
  );
}

export function Receipt({ proof }: { proof: Proof }): JSX.Element {
  return (
    <Fold
      label={
        <>
          Receipt <span class="soft">what was measured, and what was not</span>
        </>
      }
    >
      <div class="receipt">
        {proof.parts.map(({ heading, body }) => (
          <section key={heading}>
            <h3>{heading}</h3>
            <Text prose={body} />
          </section>
        ))}
      </div>
    </Fold>
  );
}

export function Reviews({ reviews }: { reviews: Review[] }): JSX.Element | null {
  if (reviews.length === 0) return null;
  const count = reviews.flatMap(({ findings }) => findings).length;
  return (
    <Fold
      label={
        <>
          Review <span class="soft">{count > 0 ? plural(count, "finding") : "no findings"}</span>
        </>
      }
    >
      <ul class="findings">
        {reviews.flatMap(({ by, findings }) =>
          findings.length === 0
            ? [
                <li key={by} class="soft">
                  {by} read the change and found nothing.
                </li>,
              ]
            : findings.map(({ severity, file, message }, nth) => (
                <li key={`${by} ${nth}`}>
                  <span class="soft">
                    {by} · {severity} {file && <code>{file}</code>}
                  </span>
                  <p>{message}</p>
                </li>
              )),
        )}
      </ul>
    </Fold>
  );
}

export function OwnFiles({ task: { id, ownFiles } }: { task: Detail }): JSX.Element | null {
  if (ownFiles.length === 0) return null;
  return (
    <Fold
      label={
        <>
          Your files <span class="soft">{plural(ownFiles.length, "file")}, not proof</span>
        </>
      }
    >
      <ul class="own">
        {ownFiles.map(({ path, name, isImage }) => {
          const url = address("own", { id, path });
          return (
            <li key={path}>
              <a href={url} target="_blank" rel="noopener noreferrer">
                {isImage && <img src={url} alt="" loading="lazy" />}
                {name}
              </a>
            </li>
          );
        })}
      </ul>
    </Fold>
  );
}
