//! Turns the host's pointers into values and slices. `name` is the argument's name, for the error.

use std::fmt::Display;
use std::slice;

use gridgraft_runtime::{Error, Result, ensure, error};

/// Refuses a pointer that is null or misaligned.
#[inline]
pub fn check<T>(name: impl Display, pointer: *const T) -> Result {
    if pointer.is_null() || !pointer.is_aligned() { Err(unusable(name, pointer)) } else { Ok(()) }
}

#[cold]
#[inline(never)]
fn unusable<T>(name: impl Display, pointer: *const T) -> Error {
    if pointer.is_null() {
        error!("{name} is null")
    } else {
        error!("{name} is {pointer:p}, which is not aligned to {} bytes", align_of::<T>())
    }
}

/// Reads an argument that is passed by reference.
///
/// # Safety
/// `pointer` is null or valid for one `T`.
#[inline]
pub unsafe fn value<T: Copy>(name: impl Display, pointer: *const T) -> Result<T> {
    // SAFETY: the caller's contract, after the check.
    check(name, pointer).map(|()| unsafe { *pointer })
}

/// Borrows an array to read.
///
/// # Safety
/// `pointer` is null or valid for `len` values, which nothing writes during `'a`.
#[inline]
pub unsafe fn array<'a, T>(name: impl Display, pointer: *const T, len: usize) -> Result<&'a [T]> {
    // SAFETY: the caller's contract, after the check.
    check(name, pointer).map(|()| unsafe { slice::from_raw_parts(pointer, len) })
}

/// Borrows an array to write.
///
/// # Safety
/// `pointer` is null or valid for `len` values, which nothing else uses during `'a`.
#[inline]
pub unsafe fn array_mut<'a, T>(name: impl Display, pointer: *mut T, len: usize) -> Result<&'a mut [T]> {
    // SAFETY: the caller's contract, after the check.
    check(name, pointer).map(|()| unsafe { slice::from_raw_parts_mut(pointer, len) })
}

/// Borrows several arrays of one length to read.
///
/// # Safety
/// As for [`array()`], for each pointer.
pub unsafe fn arrays<'a, T>(name: &str, pointers: &[*const T], len: usize) -> Result<Vec<&'a [T]>> {
    // SAFETY: the caller's contract.
    pointers.iter().enumerate().map(|(i, &p)| unsafe { array(format_args!("{name}[{i}]"), p, len) }).collect()
}

/// Borrows several arrays of one length to write.
///
/// # Safety
/// As for [`array_mut`], for each pointer.
pub unsafe fn arrays_mut<'a, T>(name: &str, pointers: &[*mut T], len: usize) -> Result<Vec<&'a mut [T]>> {
    // SAFETY: the caller's contract.
    pointers
        .iter()
        .enumerate()
        .map(|(i, &p)| unsafe { array_mut(format_args!("{name}[{i}]"), p, len) })
        .collect()
}

/// Whether two arrays share a value. An empty one shares none.
#[inline]
pub fn overlap<T>(a: *const T, a_len: usize, b: *const T, b_len: usize) -> bool {
    a.max(b) < a.wrapping_add(a_len).min(b.wrapping_add(b_len))
}

/// Refuses a call in which an array that is written overlaps another. All have `len` values.
pub fn keep_apart<T>(outputs: &[*mut T], inputs: &[*const T], len: usize) -> Result {
    for (n, &output) in outputs.iter().enumerate().filter(|(_, output)| !output.is_null()) {
        let mut others = inputs.iter().copied().chain(outputs[..n].iter().map(|other| other.cast_const()));
        ensure!(
            !others.any(|other| overlap(output, len, other, len)),
            "output {n}, counted from 0, is {output:p} and overlaps another array"
        );
    }
    Ok(())
}
