#!/bin/sh
# Installs the Debian packages that are named, unless they are all there.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "This needs Debian or Ubuntu. Install your system's equivalents of: $*" >&2
    exit 1
fi
# shellcheck disable=SC2016 # The format is dpkg's.
installed=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed || true)
[ "$installed" -lt $# ] || exit 0

sudo=$([ "$(id -u)" = 0 ] || echo sudo)
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
