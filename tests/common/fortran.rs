//! Calls a Fortran symbol with a list of arguments.

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

pub type Pointer = *const c_void;

pub fn one<T>(value: &T) -> Pointer {
    ptr::from_ref(value).cast()
}

/// A symbol that takes fewer than 102 ignores the rest. One with no status gives any.
pub fn call(symbol: *const (), given: &[Pointer]) -> c_int {
    let mut arguments = [ptr::null(); 102];
    arguments[..given.len()].copy_from_slice(given);
    macro_rules! call {
        (@type $n:literal) => { Pointer };
        ($($n:literal)*) => {{
            type Symbol = unsafe extern "C" fn($(call!(@type $n)),*) -> c_int;
            unsafe { mem::transmute::<*const (), Symbol>(symbol)($(arguments[$n]),*) }
        }};
    }
    call!(
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35
        36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68
        69 70 71 72 73 74 75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101
    )
}
