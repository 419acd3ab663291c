# Needs Debian's clang, lld, wasi-libc and libclang-rt-dev-wasm32, and the linker that comes with Rust.
LINKER ?= $(shell rustc --print target-libdir)/../bin/wasm-component-ld
CFLAGS ?= -O2 -Wall -Wextra -Werror

plugin.wasm: plugin.c kernjob.c kernjob.h plugin.wit
	clang --target=wasm32-wasi -mexec-model=reactor $(CFLAGS) -fuse-ld="$(LINKER)" \
	    -Wl,--component-type,plugin.wit -Wl,--stack-first -Wl,-z,stack-size=1048576 -s \
	    plugin.c kernjob.c -o $@
