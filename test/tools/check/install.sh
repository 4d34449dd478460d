#!/bin/sh
# Installs the browser that the UI check's tests drive. For Debian's packages it needs root.
set -eu
cd "$(dirname "$0")"

wanted=""
command -v chromium >/dev/null || wanted="$wanted chromium"
command -v chromium-headless-shell >/dev/null || wanted="$wanted chromium-headless-shell"
# With no font, every page of text is one blank picture.
[ -d /usr/share/fonts/truetype/dejavu ] || wanted="$wanted fonts-dejavu-core"
command -v ps >/dev/null || wanted="$wanted procps"
# shellcheck disable=SC2086
sh ../debian.sh $wanted
