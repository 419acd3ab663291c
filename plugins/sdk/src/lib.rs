//! Write kernjob plugins as plain Rust functions.
//!
//! ```
//! use kernjob_sdk::{Verdict, export, verifier};
//!
//! /// Passes if the elements add up to `total`.
//! #[verifier]
//! fn adds_up(actual: &[f64], #[default(1.0)] total: f64) -> Verdict {
//!     let sum: f64 = actual.iter().sum();
//!     Verdict::require((sum - total).abs() < 1e-6, format!("the sum is {sum}")).figure("sum", sum)
//! }
//!
//! export!(adds_up);
//! ```
//!
//! kernjob runs a function twice. While it plans a job, arrays have types and shapes but no
//! elements, and the function ends at the first `?` that needs some. So whatever it [`refuse!`]s
//! before that point, `kernjob check` finds without running a kernel.

#![warn(missing_docs)]

mod array;
mod error;
#[doc(hidden)]
pub mod function;
mod number;
mod output;
mod random;
mod verdict;

/// Where elements live: with kernjob in a built plugin, and in memory under `cargo test`.
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod host;

pub use array::{Array, Elements, PIECE, chunks};
pub use error::{Error, Result};
pub use kernjob_sdk_macros::{generator, reference, verifier};
pub use number::{Element, Number, Scalar};
pub use output::Output;
pub use random::{Draws, Random};
pub use verdict::{Merge, Verdict};

/// Lists the functions that the plugin offers. A plugin has one such line.
#[macro_export]
macro_rules! export {
    ($($function:ty),+ $(,)?) => {
        #[unsafe(no_mangle)]
        static KERNJOB_FUNCTIONS: &[$crate::function::Function] = &[$(<$function>::FUNCTION),+];
    };
}
