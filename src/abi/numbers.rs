//! Turns the host's integers into counts and indices. `name` is the argument's name, for the error.

use std::ffi::c_int;
use std::ops::RangeInclusive;

use gridgraft_runtime::{Result, error};

/// Refuses a number outside `range`.
#[inline]
pub fn within(name: &str, number: c_int, range: RangeInclusive<usize>) -> Result<usize> {
    let accepted = usize::try_from(number).ok().filter(|number| range.contains(number));
    accepted
        .ok_or_else(|| error!("{name} is {number}, but must be from {} to {}", range.start(), range.end()))
}

/// Refuses a number below `least`.
#[inline]
pub fn at_least(name: &str, number: c_int, least: usize) -> Result<usize> {
    let accepted = usize::try_from(number).ok().filter(|&number| number >= least);
    accepted.ok_or_else(|| error!("{name} is {number}, but must be at least {least}"))
}
