//! HyPar's WENO5 weights on a GPU.

use gridgraft_engine::cuda::{Address, Device, Program};
use gridgraft_engine::cuda_struct;
use gridgraft_kernels::weno::{OPTIMAL, Scheme, Sweep, functions};
use gridgraft_runtime::Result;

const NAME: &str = "weno";
const THREADS: usize = 256;

cuda_struct! {
    /// The members from `extents` to `compact` are those of [`Sweep`].
    struct Weights {
        fields: [Address; 2] => "const double *",
        weights: [Address; 12] => "double *",
        extents: [usize; 4],
        strides: [usize; 4],
        origin: usize,
        step: usize,
        axis: usize,
        compact: [usize; 2],
        optimal: [[f64; 3]; 2],
        eps: f64,
    }
}

/// The CUDA source.
pub fn program() -> Program {
    let loops = Weights::definition() + include_str!("loops.cu");
    Program::new(NAME, &[("THREADS", THREADS)], &functions(), &loops)
}

/// Queues the weights of two fields. Each has three left-biased runs, then three right-biased ones.
///
/// # Safety
/// On `device`, each field has the cells that `sweep` was made for, and each run has its count.
pub unsafe fn weights(
    device: &'static Device,
    scheme: Scheme,
    sweep: &Sweep,
    eps: f64,
    fields: [Address; 2],
    weights: [Address; 12],
) -> Result {
    let kernel = device.module(NAME, program)?.kernel(match scheme {
        Scheme::JiangShu => c"weigh_jiang_shu",
        Scheme::Mapped => c"weigh_mapped",
        Scheme::Z => c"weigh_z",
        Scheme::YamaleevCarpenter => c"weigh_yamaleev_carpenter",
    })?;
    let &Sweep { extents, strides, origin, step, axis, ref compact } = sweep;
    let (compact, optimal) = ([compact.start, compact.end], OPTIMAL);
    let arguments = Weights { fields, weights, extents, strides, origin, step, axis, compact, optimal, eps };
    // SAFETY: the caller's contract.
    unsafe { kernel.launch([sweep.count().div_ceil(THREADS), 1, 1], [THREADS, 1, 1], &arguments) }
}
