//! The host's own routines that the library asks, if the host has them. See `callbacks.c`.

use std::ffi::c_int;

unsafe extern "C" {
    pub safe fn host_scalar_parameters()
    -> Option<extern "C" fn(&mut f64, &mut f64, &mut f64, &mut f64, &mut f64)>;
    pub safe fn host_black_holes() -> Option<extern "C" fn(&mut c_int, *mut f64, *mut f64)>;
}
