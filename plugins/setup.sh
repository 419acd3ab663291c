#!/bin/sh
# Installs what the plugin tests build with: Rust's Wasm target, a C toolchain and componentize-py.
set -eu
cd "$(dirname "$0")/.."

[ -d "$(rustc --print target-libdir --target wasm32-wasip2)" ] || rustup target add wasm32-wasip2

packages="clang lld wasi-libc libclang-rt-dev-wasm32 python3-venv"
# shellcheck disable=SC2086 # The list is split on purpose.
if ! dpkg -s $packages >/dev/null 2>&1; then
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $packages
fi

[ -x target/venv/bin/pip ] || python3 -m venv target/venv
[ -x target/venv/bin/componentize-py ] || target/venv/bin/pip install -q 'componentize-py==0.25.1'
target/venv/bin/python -c 'import numpy' 2>/dev/null || target/venv/bin/pip install -q numpy
