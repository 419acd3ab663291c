#!/bin/sh
# Installs Clang, unless the path has one: `clang`, or one with its version such as `clang-15`.
set -eu

for name in clang $(seq -f 'clang-%g' 14 40); do
    ! command -v "$name" >/dev/null || exit 0
done
exec "$(dirname "$0")/install.sh" clang
