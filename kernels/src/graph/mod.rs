//! The expression graph and its printers.

mod expr;
mod function;
mod listing;
mod split;

pub use expr::{Expr, Mask};
pub use function::{Function, Inputs};
pub use listing::{Language, Listing, Precision};
pub use split::Split;
