#!/bin/sh
# Rebuilds the standard plugin that kernjob embeds, and records the digests of its sources.
set -eu
cd "$(dirname "$0")/.."
standard=host/sandbox/standard

plugins/cargo-wasm.sh --package kernjob-std
install -m 644 target/wasm/wasm32-wasip2/release/kernjob_std.wasm $standard/plugin.wasm
find schemas/plugin.wit plugins/macros plugins/sdk plugins/std $standard/plugin.wasm -type f |
    LC_ALL=C sort | xargs sha256sum >$standard/sources.sha256
