//! Runs WebAssembly plugins with nothing but their arguments.
