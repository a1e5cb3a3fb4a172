//! How the steps are cut into functions for each back end.
//!
//! The CPU gets each step as a function of its own, so its code grows with the number of steps and
//! not with the number of their combinations. A GPU gets just the chain in use, as one graph.

pub mod cuda;
mod rust;

pub use rust::rust;

use super::fields::MAX_FIELDS;
use super::{Point, Slot, Step};
use crate::graph::Listing;

fn run(steps: &[Step], text_of: fn(Slot) -> String) -> Point {
    let mut point = Point::new(text_of);
    steps.iter().for_each(|step| step.apply(&mut point));
    point
}

/// A bit for each field for which `holds` is true.
fn field_mask(holds: impl Fn(usize) -> bool) -> u32 {
    (0..MAX_FIELDS).filter(|&field| holds(field)).map(|field| 1 << field).sum()
}

/// The fields whose first and second derivatives some code reads, as a bit for each.
#[derive(Clone, Copy)]
struct Needs {
    first: u32,
    second: u32,
}

impl Needs {
    fn of(listing: &Listing, text_of: fn(Slot) -> String) -> Self {
        let reading = |kind: fn(usize, usize) -> Slot, count| {
            field_mask(|field| (0..count).any(|n| listing.reads(&text_of(kind(field, n)))))
        };
        Self { first: reading(Slot::First, 3), second: reading(Slot::Second, 6) }
    }
}
