#!/bin/sh
# Installs the real agent CLIs, and what their sandboxes need, for test/agents. Running it again changes nothing.
set -eu
cd "$(dirname "$0")"

stamp=node_modules/.installed-lock.json
if ! cmp -s package-lock.json "$stamp"; then
  # Only these two need their install scripts, which put a native binary in place. The others would compile addons.
  npm ci --ignore-scripts --no-audit --no-fund
  npm rebuild @anthropic-ai/claude-code opencode-ai
  cp package-lock.json "$stamp"
fi

wanted=""
for pair in bwrap:bubblewrap socat:socat rg:ripgrep ps:procps lsof:lsof git:git; do
  command -v "${pair%:*}" >/dev/null || wanted="$wanted ${pair#*:}"
done
# shellcheck disable=SC2086
[ "$(uname)" != Linux ] || sh ../debian.sh $wanted
