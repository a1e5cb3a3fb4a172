//! The host's own routines that the library asks, if the host has them. See `callbacks.c`.

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

type FiveNumbers = Option<extern "C" fn(&mut f64, &mut f64, &mut f64, &mut f64, &mut f64)>;

unsafe extern "C" {
    pub safe fn host_scalar_parameters() -> FiveNumbers;
    pub safe fn host_z4c_parameters() -> FiveNumbers;
    pub safe fn host_black_holes() -> Option<extern "C" fn(&mut c_int, *mut f64, *mut f64)>;
}

/// Whether the library is linked to AMSS-NCKU itself, which is known by its `getpbh_`.
///
/// A script that opens the library by hand, and lends it a `getpbh_` from an unrelated file, is not that host.
pub fn is_linked_to_amss() -> bool {
    let Some(callback) = host_black_holes() else { return false };
    // SAFETY: the loader only looks addresses and names up, in files that are loaded already.
    unsafe {
        let [host, library] = [callback as *const c_void, host_black_holes as *const c_void].map(|address| {
            let mut file: libc::Dl_info = mem::zeroed();
            libc::dladdr(address, &mut file);
            file
        });
        let finds_library = |file| {
            let scope = libc::dlopen(file, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            !scope.is_null() && !libc::dlsym(scope, c"gridgraft_version".as_ptr()).is_null()
        };
        host.dli_fbase == library.dli_fbase || finds_library(ptr::null()) || finds_library(host.dli_fname)
    }
}
