//! The early start of a GPU.

use std::ffi::c_int;

use crate::amss::model::Model;
use crate::amss::programs;
use crate::entry::entry;

/// Says that a right-hand side is going to be called on arrays of `gridgraft_array_alloc`. A GPU is then started, and its kernels are
/// compiled, while the host goes on. Call it after `MPI_Init` and the first `gridgraft_array_alloc`, or not at all.
///
/// `equations` is the host's `ABEtype`: 0 for BSSN, 1 for the scalar field, 2 for Z4c and 3 for Maxwell. Any other does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_amss_prepare(equations: c_int) {
    entry("gridgraft_amss_prepare", || {
        if let Some(&model) = [Model::Bssn, Model::Scalar, Model::Z4c, Model::Maxwell].get(equations as usize)
        {
            programs::prepare_graft(model);
        }
        Ok(())
    });
}
