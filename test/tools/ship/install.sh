#!/bin/sh
# Installs the PostgreSQL and Redis servers that the integration test starts, and curl. For Debian's packages it needs root.
set -eu
cd "$(dirname "$0")"

wanted=""
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || wanted="$wanted postgresql"
command -v redis-server >/dev/null || wanted="$wanted redis-server"
command -v curl >/dev/null || wanted="$wanted curl"
# shellcheck disable=SC2086
sh ../debian.sh $wanted
