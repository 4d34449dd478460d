#!/bin/sh
# Installs the real agent CLIs, and what their sandboxes need, for test/agents. Running it again changes nothing.
set -eu
cd "$(dirname "$0")"

missing=""
for pair in bwrap:bubblewrap socat:socat rg:ripgrep ps:procps git:git; do
  command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
if [ -n "$missing" ] && [ "$(uname)" = Linux ]; then
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "Install these packages, then run this again:$missing" >&2
    exit 1
  fi
  apt-get update -qq
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

stamp=node_modules/.installed-lock.json
if ! cmp -s package-lock.json "$stamp"; then
  # Only these two need their install scripts, which put a native binary in place. The others would compile addons.
  npm ci --ignore-scripts --no-audit --no-fund
  npm rebuild @anthropic-ai/claude-code opencode-ai
  cp package-lock.json "$stamp"
fi
