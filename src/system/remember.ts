/** Wraps a pure function, so that it runs again only when `keyOf` gives another key than last time. */
export function rememberLast<Input, Output>(
  keyOf: (input: Input) => string,
  compute: (input: Input) => Output,
): (input: Input) => Output {
  let last: { key: string; output: Output } | undefined;
  return (input) => {
    const key = keyOf(input);
    if (last?.key !== key) last = { key, output: compute(input) };
    return last.output;
  };
}
