//! Write kernjob plugins as plain Rust functions.
