//! The sanitizer finds each fault, every time, and accuses no right kernel.

mod corpus;
mod gallery;
mod steadiness;
