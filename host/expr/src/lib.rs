//! The expression language of sizes, conditions and formulas.
//!
//! Text is parsed into an [`Expr`]. Compiling one folds everything that is known into a [`Value`]
//! and leaves the rest as a tree of operations on blocks of elements. [`evaluate`] and [`Formula`]
//! are the two ways in, and share every operation.
//!
//! `syntax` parses, `compile` folds and types against a [`Scope`], and `lanes` runs the tree with the
//! operations of `ops`.

mod compile;
mod error;
mod formula;
mod lanes;
mod ops;
mod scope;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod value;

pub use compile::{
    BufferPart, Operand, constant, evaluate, is_builtin, is_formula, nearest_function, operand,
};
pub use error::{Diagnostic, Error, Result, Span, nearest, suggest};
pub use formula::{Evaluator, Formula};
pub use ops::Overflow;
pub use scope::{ArrayName, ArrayRef, Binding, Scope};
pub use syntax::{Argument, Expr, Function, Functions, Kind, Mention, Origin, Usage, Written};
pub use template::Template;
pub use value::{Numeric, Sequence, Table, Value};
