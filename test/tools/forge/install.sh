#!/bin/sh
# Installs the Gitea server that the forge tests start, from conda-forge. Running it again changes nothing.
set -eu
cd "$(dirname "$0")"

[ -x "${GITEA_BIN:-.tools/bin/gitea}" ] && exit 0
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, and Gitea comes from conda-forge through it." >&2
  echo "Install micromamba, or set GITEA_BIN to a gitea binary, and run the tests again." >&2
  exit 1
fi
rm -rf .tools
micromamba create -qy -p "$PWD/.tools" --override-channels -c conda-forge 'gitea=1.25'
