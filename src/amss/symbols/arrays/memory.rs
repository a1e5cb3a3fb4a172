//! Arrays that the library owns.

use std::ffi::{c_int, c_void};
use std::ptr;

use gridgraft_runtime::pages::{self, Access};
use gridgraft_runtime::{entry, entry_or_exit};

use crate::amss::rhs::Model;
use crate::amss::{arrays, start};

/// Zeroed memory for one field of a block, aligned to 64 bytes. If there is none, it prints why and returns NULL.
///
/// AMSS-NCKU's Fortran symbols queue their work on such arrays, and keep the values in the back end. The host
/// may read and write them at any time, from any thread. That goes through a handler of SIGSEGV, which the
/// first call installs, and which passes other faults to the handler that was there.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_array_alloc(bytes: usize) -> *mut c_void {
    let mut array = ptr::null_mut();
    entry("gridgraft_array_alloc", || arrays::allocate(bytes).map(|new| array = new));
    array
}

/// Frees an array of `gridgraft_array_alloc`, which may have work pending. NULL is ignored, and any other
/// pointer is fatal.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_array_free(array: *mut c_void) {
    if !array.is_null() {
        entry_or_exit("gridgraft_array_free", || arrays::free(array));
    }
}

/// Makes a range safe for a system call or MPI to read, or to write too, until the next gridgraft call on that
/// array. It does nothing for other memory. Returns 0, or 1 if the values cannot be had.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_array_expose(address: *const c_void, bytes: usize, writing: c_int) -> c_int {
    let access = if writing == 0 { Access::Read } else { Access::Write };
    pages::offset(address)
        .map_or(0, |_| entry("gridgraft_array_expose", || pages::expose(address.cast::<u8>(), bytes, access)))
}

/// Says that a right-hand side is going to be called on such arrays. A GPU is then started, and its kernels are
/// compiled, while the host goes on. Call it after `MPI_Init` and the first `gridgraft_array_alloc`, or not at all.
///
/// `equations` is the host's `ABEtype`: 0 for BSSN, 1 for the scalar field, 2 for Z4c and 3 for Maxwell. Any other does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_amss_prepare(equations: c_int) {
    entry("gridgraft_amss_prepare", || {
        if let Some(&model) = [Model::Bssn, Model::Scalar, Model::Z4c, Model::Maxwell].get(equations as usize)
        {
            start::begin(model);
        }
        Ok(())
    });
}
