//! Starts the GPU, and compiles an evolution's kernels side by side, while the host sets up its grids.

use std::sync::Once;

use gridgraft_engine::cuda::{self, Device, Program};
use gridgraft_engine::grid::Space;
use gridgraft_kernels::bssn::analysis::{MASS, PSI4};
use gridgraft_kernels::bssn::{self, Diagnostic, Matter};
use gridgraft_runtime::Result;
use gridgraft_runtime::threads::Errand;
use parking_lot::Mutex;

use super::scheme::scheme;
use super::{rhs, sphere};

static ERRAND: Mutex<Option<Errand>> = Mutex::new(None);

/// The compiler must not be at work when `exit` tears it down. A thread's own storage goes before all else.
struct FinishAtExit;

impl Drop for FinishAtExit {
    fn drop(&mut self) {
        finish();
    }
}

/// Begins, once. Whatever goes wrong is left for the call that needs the kernel to report.
pub fn begin() {
    static BEGUN: Once = Once::new();
    thread_local!(static AT_EXIT: FinishAtExit = const { FinishAtExit });
    BEGUN.call_once(|| {
        AT_EXIT.with(|_| ());
        *ERRAND.lock() = Errand::start(|| {
            let Space::Device(ordinal) = rhs::backend()?.space() else { return Ok(()) };
            let device = Device::get(ordinal as usize)?;
            device.load_all(&programs(device.architecture)?)
        })
        .ok();
    });
}

/// Waits for what [`begin`] has begun.
pub fn finish() {
    drop(ERRAND.lock().take());
}

/// What a vacuum needs. The slowest to compile come first.
fn programs(architecture: u32) -> Result<Vec<Program>> {
    let (discretisation, system) =
        (scheme()?.discretisation(), bssn::system(Matter::Vacuum, scheme()?.gauge));
    let outputs = [
        (system, Diagnostic::Constraints.of(system)),
        (system, Diagnostic::Curvature.of(system)),
        (&PSI4, &PSI4.outputs[0]),
        (&MASS, &MASS.outputs[0]),
    ];
    let mut programs = cuda::stage_programs(system, discretisation, architecture);
    programs.extend(
        outputs
            .iter()
            .flat_map(|(system, output)| cuda::output_programs(system, output, discretisation, architecture)),
    );
    programs.extend(cuda::programs(discretisation).into_iter().chain([sphere::program()]));
    Ok(programs)
}
