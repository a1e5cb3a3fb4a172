//! Borrows the host's arrays where one may have been passed twice.

use std::borrow::Cow;
use std::fmt::Display;

use gridgraft_runtime::{Result, ensure, memory};

use crate::abi::pointers::{array, array_mut, overlap};

/// Borrows an array to read, or copies it if it overlaps one of `outputs`, of `output_len` values
/// each. Call this before borrowing those.
///
/// # Safety
/// `pointer` is null or valid for `len` values. During `'a`, only `outputs` are written.
#[inline]
pub unsafe fn input<'a>(
    name: impl Display,
    pointer: *const f64,
    len: usize,
    outputs: &[*mut f64],
    output_len: usize,
) -> Result<Cow<'a, [f64]>> {
    // SAFETY: the caller's contract. The borrow ends here if anything is going to write to it.
    let values = unsafe { array(name, pointer, len) }?;
    let written = outputs.iter().any(|&output| overlap(pointer, len, output, output_len));
    Ok(if written { Cow::Owned(memory::collect(values.iter().copied())?) } else { Cow::Borrowed(values) })
}

/// Borrows arrays of one length to write, and refuses two that overlap.
///
/// # Safety
/// Each pointer is null or valid for `len` values, which no other borrow covers during `'a`.
#[inline]
pub unsafe fn outputs<'a, const N: usize>(
    names: [&str; N],
    pointers: [*mut f64; N],
    len: usize,
) -> Result<[&'a mut [f64]; N]> {
    let mut arrays = [(); N].map(|()| Default::default());
    for (n, (name, pointer)) in names.into_iter().zip(pointers).enumerate() {
        for earlier in 0..n {
            let apart = !overlap(pointer, len, pointers[earlier], len);
            ensure!(apart, "{name} overlaps {}, but both are written", names[earlier]);
        }
        // SAFETY: the caller's contract, and it overlaps none of the earlier ones.
        arrays[n] = unsafe { array_mut(name, pointer, len) }?;
    }
    Ok(arrays)
}
