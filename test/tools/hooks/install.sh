#!/bin/sh
# Installs the real hook managers that the tests of git hooks run.
set -eu
cd "$(dirname "$0")"

if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  npm ci --include=dev --ignore-scripts
  cp package-lock.json node_modules/.installed-lock.json
fi
