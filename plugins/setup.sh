#!/bin/sh
# Installs what the plugin tests build with: Rust's Wasm target, a C toolchain and componentize-py.
set -eu
cd "$(dirname "$0")/.."

[ -d "$(rustc --print target-libdir --target wasm32-wasip2)" ] || rustup target add wasm32-wasip2

tests/install.sh clang lld wasi-libc libclang-rt-dev-wasm32 python3-venv

[ -x target/venv/bin/pip ] || python3 -m venv target/venv
[ -x target/venv/bin/componentize-py ] || target/venv/bin/pip install -q 'componentize-py==0.25.1'
target/venv/bin/python -c 'import numpy' 2>/dev/null || target/venv/bin/pip install -q numpy
