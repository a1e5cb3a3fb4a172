//! A short computation whose answer is known.

use gridgraft_engine::Backend;
use gridgraft_engine::grid::{Fields, Shape};
use gridgraft_runtime::{Result, ensure};

/// Sends a field to `backend` and back, and then has it solve a problem.
pub fn run(backend: Backend) -> Result {
    let shape = Shape::new([41, 39, 37])?;
    let sent = Vec::from_iter((0..shape.points()).map(|point| point as f64));
    let back = first_of(&Fields::from_host(backend, shape, &[&sent])?)?;
    ensure!(back == sent, "a field came back changed");
    #[cfg(feature = "bssn")]
    check_curvature(backend, shape)?;
    Ok(())
}

fn first_of(fields: &Fields) -> Result<Vec<f64>> {
    let mut values = vec![0.0; fields.shape().points()];
    fields.download([(0, &mut values[..])])?;
    Ok(values)
}

/// With χ = 1 + a·x and all else flat, the Hamiltonian constraint is the curvature, −5 |a|² / 2χ.
/// Every order differentiates that χ exactly.
#[cfg(feature = "bssn")]
fn check_curvature(backend: Backend, shape: Shape) -> Result {
    use gridgraft::amss::scheme::scheme;
    use gridgraft_engine::bssn::{Diagnostic, Physics, Problem, diagnose};
    use gridgraft_engine::grid::{Grid, Symmetry};
    use gridgraft_kernels::bssn::Matter;
    use gridgraft_kernels::bssn::fields::{CHI, GEOMETRY};

    let slope = [0.01, 0.02, 0.03];
    let dot = |x: [f64; 3]| (0..3).map(|axis| slope[axis] * x[axis]).sum::<f64>();
    let chi = Vec::from_iter((0..shape.points()).map(|index| dot(shape.point(index).map(|i| i as f64))));
    let flat = vec![0.0; shape.points()];
    let mut state = [&flat[..]; GEOMETRY];
    state[CHI] = &chi;

    let axes = shape.extents().map(|extent| Vec::from_iter((0..extent).map(|i| i as f64)));
    let grid = Grid::new(shape, axes.each_ref().map(Vec::as_slice), Symmetry::Full)?;
    let problem = Problem { grid, physics: Physics::new(scheme()?, Matter::Vacuum, 0.0) };
    let state = Fields::from_host(backend, shape, &state)?;
    let constraint = first_of(&diagnose(&problem, Diagnostic::Constraints, &state, None)?)?;

    // There are no derivatives on the faces.
    for (index, found) in constraint.into_iter().enumerate() {
        let (point, expected) = (shape.point(index), -2.5 * dot(slope) / (1.0 + chi[index]));
        let inside = (0..3).all(|axis| (1..shape.extents()[axis] - 1).contains(&point[axis]));
        ensure!(
            !inside || (found - expected).abs() < 1e-12,
            "the curvature at {point:?} is {found}, not {expected}"
        );
    }
    Ok(())
}
