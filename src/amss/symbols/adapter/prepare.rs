//! The early start of a GPU.

use std::ffi::c_int;

use gridgraft_runtime::Result;

use crate::amss::chart::Chart;
use crate::amss::model::Model;
use crate::amss::programs;
use crate::entry::entry;

/// Says that a right-hand side is going to be called on arrays of `gridgraft_array_alloc`. A GPU is then started, and its kernels are
/// compiled, while the host goes on. Call it after `MPI_Init` and the first `gridgraft_array_alloc`, or not at all.
///
/// `equations` is the host's `ABEtype`: 0 for BSSN, 1 for the scalar field, 2 for Z4c and 3 for Maxwell. Any other does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_amss_prepare(equations: c_int) {
    entry("gridgraft_amss_prepare", || prepare(equations, Chart::Box));
}

/// As `gridgraft_amss_prepare`, on a Shell-Patch grid. Z4c's shell stays the host's.
#[unsafe(no_mangle)]
pub extern "C" fn gridgraft_amss_shell_prepare(equations: c_int) {
    entry("gridgraft_amss_shell_prepare", || prepare(equations, Chart::ANY_PATCH));
}

fn prepare(equations: c_int, chart: Chart) -> Result {
    match [Model::Bssn, Model::Scalar, Model::Z4c, Model::Maxwell].get(equations as usize) {
        Some(Model::Z4c) => programs::prepare_graft(Model::Z4c, Chart::Box),
        Some(&model) => programs::prepare_graft(model, chart),
        None => {}
    }
    Ok(())
}
