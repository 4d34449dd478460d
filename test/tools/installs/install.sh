#!/bin/sh
# Installs the package managers that are tested inside the fence. Debian has no uv, so it and Go come from conda-forge.
set -eu
cd "$(dirname "$0")"

if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  npm ci --include=dev --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed-lock.json
fi

wanted=""
/usr/bin/python3 -c "import ensurepip" 2>/dev/null || wanted="$wanted python3-venv"
cargo --version >/dev/null 2>&1 || wanted="$wanted cargo"
# shellcheck disable=SC2086
sh ../debian.sh $wanted

[ -x .tools/bin/go ] && [ -x .tools/bin/uv ] && exit 0
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, and Go and uv come from conda-forge through it." >&2
  exit 1
fi
rm -rf .tools
micromamba create -qy -p "$PWD/.tools" --override-channels -c conda-forge 'go-nocgo=1.26' 'uv=0.12'
