#!/bin/sh
# Builds Rust plugins of this workspace into target/wasm/wasm32-wasip2/release, with the arguments
# of `cargo build`. They share that folder so that the SDK's macros compile once.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)

# Left alone, LLVM does not unroll vector loops for Wasm, and neither does Wasmtime.
flags=$(printf '%s\037%s' -Ctarget-feature=+simd128 -Cllvm-args=-force-vector-interleave=4)

# Panic messages name source files, and must not name folders of the machine that built them.
remap() { flags=$(printf '%s\037--remap-path-prefix=%s=%s' "$flags" "$1" "$2"); }
remap "$root" .
remap "$(rustc --print sysroot)" rust
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do remap "$registry" crates; done
export CARGO_ENCODED_RUSTFLAGS="$flags"
export CARGO_PROFILE_RELEASE_LTO=true CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1 CARGO_PROFILE_RELEASE_STRIP=true

exec cargo build --quiet --release --target wasm32-wasip2 --target-dir "$root/target/wasm" "$@"
