//! The expression language of sizes, conditions and formulas.
