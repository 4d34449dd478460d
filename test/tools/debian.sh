#!/bin/sh
# Installs the Debian packages that it is given, if any. Installers run side by side, and apt takes one at a time.
set -eu
[ $# -gt 0 ] || exit 0
if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
  echo "Install these packages, then run this again: $*" >&2
  exit 1
fi

# apt's own timeout covers dpkg's lock, but not those of its lists and downloads.
exec 9<"$0"
flock 9
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get -o DPkg::Lock::Timeout=300 install -qq -y --no-install-recommends "$@"
