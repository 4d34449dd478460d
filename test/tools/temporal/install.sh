#!/bin/sh
# Installs Temporal's dev server, from conda-forge, and its SDK. Running it again changes nothing.
set -eu
cd "$(dirname "$0")"

[ -e node_modules/.package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund
[ -x .tools/bin/temporal ] && exit 0
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, and Temporal comes from conda-forge through it." >&2
  exit 1
fi
rm -rf .tools
micromamba create -qy -p "$PWD/.tools" --override-channels -c conda-forge 'temporalio-cli=1.7'
