#!/bin/sh
# Installs the browser that the UI check's tests drive. For Debian's packages it needs root.
set -eu

wanted=""
command -v chromium >/dev/null || wanted="$wanted chromium"
# With no font, every page of text is one blank picture.
[ -d /usr/share/fonts/truetype/dejavu ] || wanted="$wanted fonts-dejavu-core"
command -v ps >/dev/null || wanted="$wanted procps"
if [ -n "$wanted" ]; then
  export DEBIAN_FRONTEND=noninteractive
  apt-get update -qq
  # shellcheck disable=SC2086
  apt-get -o DPkg::Lock::Timeout=300 install -qq -y --no-install-recommends $wanted
fi
