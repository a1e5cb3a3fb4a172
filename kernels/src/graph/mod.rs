//! The expression graph and its printers.

mod expr;
mod function;
mod listing;
mod rewrite;

pub use expr::{Expr, Mask};
pub use function::{Function, Inputs};
pub use listing::{Language, Listing, Precision, Statement};
pub use rewrite::{Split, Substitution};
