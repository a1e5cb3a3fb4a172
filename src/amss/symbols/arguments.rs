//! The arguments and callbacks that AMSS-NCKU's symbols have in common.

use std::ffi::c_int;

use gridgraft_engine::bssn::{BlackHoles, Physics};
use gridgraft_engine::grid::{Grid, Shape, Symmetry};
use gridgraft_kernels::bssn::Matter;
use gridgraft_runtime::{Result, ensure, error, profile};

use crate::abi::pointers::{array, value};
use crate::amss::scheme::scheme;

/// Reads the extents of a block, and counts its points for the profile.
///
/// # Safety
/// `ex` is null or points to three ints.
#[inline]
pub unsafe fn shape(ex: *const c_int) -> Result<Shape> {
    // SAFETY: the caller's contract.
    let shape = Shape::new(unsafe { value("ex", ex.cast()) }?)?;
    profile::points(shape.points());
    Ok(shape)
}

/// Reads the extents, coordinates and symmetry of a block.
///
/// # Safety
/// Each pointer is null or valid: `ex` for three ints, and each axis for its extent.
#[inline]
pub unsafe fn grid(ex: *const c_int, [x, y, z]: [*const f64; 3], symmetry: *const c_int) -> Result<Grid> {
    // SAFETY: the caller's contract.
    unsafe {
        let shape = shape(ex)?;
        let [nx, ny, nz] = shape.extents();
        let axes = [array("X", x, nx)?, array("Y", y, ny)?, array("Z", z, nz)?];
        Grid::new(shape, axes, Symmetry::new(value("Symmetry", symmetry)?)?)
    }
}

unsafe extern "C" {
    safe fn host_scalar_parameters() -> Option<extern "C" fn(&mut f64, &mut f64, &mut f64, &mut f64, &mut f64)>;
    safe fn host_black_holes() -> Option<extern "C" fn(&mut c_int, *mut f64, *mut f64)>;
}

/// Settles what the equations need beside the fields. This may call the host, so hold no lock.
pub fn physics(matter: Matter, dissipation: f64) -> Result<Physics> {
    ensure!(dissipation.is_finite(), "eps is {dissipation}, but must be finite");
    let mut physics = Physics::new(scheme()?, matter, dissipation);
    if matter == Matter::Scalar {
        physics.coupling = scalar_coupling()?;
    }
    if physics.needs_black_holes() {
        physics.black_holes =
            black_holes().map_err(|e| e.about(format_args!("gauge {}", physics.scheme.gauge)))?;
    }
    Ok(physics)
}

fn scalar_coupling() -> Result<f64> {
    let ask = host_scalar_parameters().ok_or_else(|| missing("set_escalar_parameter_"))?;
    // A host that leaves a2 alone gets the legacy file's 3.
    let mut a2 = 3.0;
    ask(&mut a2, &mut 0.0, &mut 0.0, &mut 0.0, &mut 0.0);
    ensure!(
        a2.abs() > 1e-300 && a2.is_finite(),
        "set_escalar_parameter_ gave a2 = {a2}, but it must be finite and not 0"
    );
    Ok(a2)
}

fn black_holes() -> Result<BlackHoles> {
    let ask = host_black_holes().ok_or_else(|| missing("getpbh_"))?;
    let (mut count, mut positions, mut masses) = (0, [[0.0; 3]; 3], [0.0; 3]);
    ask(&mut count, positions.as_flattened_mut().as_mut_ptr(), masses.as_mut_ptr());
    ensure!(count == 2, "getpbh_ gave {count} black holes, but two are needed");
    Ok(BlackHoles { positions: [positions[0], positions[1]], masses: [masses[0], masses[1]] })
}

fn missing(callback: &str) -> gridgraft_runtime::Error {
    error!("the host does not define {callback}; if it is in an archive, link with -Wl,-u,{callback}")
}
