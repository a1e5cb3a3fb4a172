//! Flows whose answers are known.

use std::array;
use std::f64::consts::TAU;

use gridgraft::hypar::flow::symbols::records::*;

use crate::child::alone;
use crate::host::{Case, GAMMA, Gas};

const LINEAR: i32 = -1;

/// The isentropic vortex, which a uniform wind carries from the middle of a box of side 16.
fn vortex([x, y, _]: [f64; 3], time: f64) -> Gas {
    let wind = [0.5, -0.3];
    let [x, y] = [x - 8.0 - wind[0] * time, y - 8.0 - wind[1] * time];
    let spin = 0.5 * (0.5 * (1.0 - x * x - y * y)).exp();
    let temperature = 1.0 - 0.5 * (GAMMA - 1.0) / GAMMA * spin * spin;
    let density = temperature.powf(1.0 / (GAMMA - 1.0));
    (density, [wind[0] - spin * y, wind[1] + spin * x, 0.0], density * temperature)
}

#[test]
fn the_isentropic_vortex_converges_at_fifth_order() {
    alone(&[], || {
        let schemes = [
            (1, 0, GRIDGRAFT_FLOW_UPWIND_ROE),
            (2, 1, GRIDGRAFT_FLOW_UPWIND_ROE_FIXED),
            (LINEAR, 0, GRIDGRAFT_FLOW_UPWIND_RUSANOV),
        ];
        for (weights, is_characteristic, upwinding) in schemes {
            let [coarse, fine] = [80, 160].map(|cells| {
                let mut case = Case::new(&[cells; 2], 16.0 / cells as f64);
                case.scheme = gridgraft_flow_scheme { weights, is_characteristic, upwinding, ..case.scheme };
                let outcome = case.run(|at| vortex(at, 0.0), 0.1, cells / 20).unwrap();
                let errors = case
                    .centres()
                    .into_iter()
                    .zip(outcome.cells)
                    .map(|(at, cell)| (cell[0] - vortex(at, 0.1).0).abs());
                errors.sum::<f64>() / (cells * cells) as f64
            });
            assert!((coarse / fine).log2() > 4.5, "weights {weights}: {coarse:e} and {fine:e}");
        }
    });
}

/// The density of Sod's problem at a speed x/t from its membrane. The star state is the root of the usual pressure equation.
fn sod(speed: f64) -> f64 {
    let (sound, exponent) = (GAMMA.sqrt(), (GAMMA - 1.0) / (2.0 * GAMMA));
    let behind_fan = |pressure: f64| 2.0 * sound / (GAMMA - 1.0) * (1.0 - pressure.powf(exponent));
    let mass_flux = |pressure: f64| (0.125 * 0.5 * ((GAMMA + 1.0) * pressure + (GAMMA - 1.0) * 0.1)).sqrt();
    let [pressure, _] = (0..60).fold([0.1, 1.0], |[low, high], _| {
        let middle = 0.5 * (low + high);
        if behind_fan(middle) > (middle - 0.1) / mass_flux(middle) { [middle, high] } else { [low, middle] }
    });
    let (contact, shock) = (behind_fan(pressure), mass_flux(pressure) / 0.125);
    let in_fan = (2.0 - (GAMMA - 1.0) * speed.max(-sound) / sound) / (GAMMA + 1.0);
    match speed {
        _ if speed > shock => 0.125,
        _ if speed > contact => mass_flux(pressure) / (shock - contact),
        _ => in_fan.max(pressure.powf(exponent)).powf(2.0 / (GAMMA - 1.0)),
    }
}

#[test]
fn sods_tube_has_its_exact_solution_along_each_axis() {
    alone(&[], || {
        for axis in 0..3 {
            let mut case =
                Case::new(&array::from_fn::<_, 3, _>(|each| if each == axis { 200 } else { 3 }), 0.005);
            case.scheme = gridgraft_flow_scheme { weights: 0, is_characteristic: 1, ..case.scheme };
            case.close(axis, GRIDGRAFT_FLOW_ZONE_EXTRAPOLATED);
            let start =
                |at: [f64; 3]| if at[axis] < 0.5 { (1.0, [0.0; 3], 1.0) } else { (0.125, [0.0; 3], 0.1) };
            let cells = case.run(start, 0.2, 120).unwrap().cells;
            let errors = Vec::from_iter(
                case.centres()
                    .iter()
                    .zip(&cells)
                    .map(|(at, cell)| (at[axis], (cell[0] - sod((at[axis] - 0.5) / 0.2)).abs())),
            );
            let mean = errors.iter().map(|(_, error)| error).sum::<f64>() / errors.len() as f64;
            assert!(mean < 4e-3, "along axis {axis}: {mean:e}");
            let on_plateau = |x: f64| (0.55..0.63).contains(&x) || (0.75..0.81).contains(&x);
            assert!(errors.iter().all(|&(x, error)| !on_plateau(x) || error < 1e-3), "along axis {axis}");
        }
    });
}

#[test]
fn an_oblique_shear_wave_decays_at_its_exact_rate() {
    alone(&[], || {
        // The temperature is 1, and so is the viscosity. The heating is of second order in the amplitude.
        let (amplitude, reynolds) = (1e-6, 50.0);
        let wave = |[x, y, z]: [f64; 3], time: f64| {
            let speed = amplitude * (TAU * (x + y + z)).sin() * (-3.0 * TAU * TAU * time / reynolds).exp();
            (1.0, [speed, speed, -2.0 * speed], 1.0 / GAMMA)
        };
        for (viscous_order, tolerance) in [(4, 1e-3), (2, 2e-2)] {
            let mut case = Case::new(&[20; 3], 1.0 / 20.0);
            case.scheme = gridgraft_flow_scheme { reynolds, viscous_order, ..case.scheme };
            let outcome = case.run(|at| wave(at, 0.0), 0.1, 10).unwrap();
            let error = case.largest_error(&outcome, |at| wave(at, 0.1)) / (2.0 * amplitude);
            assert!(error < tolerance, "at order {viscous_order}: {error:e}");
        }
    });
}

#[test]
fn an_atmosphere_stays_at_rest() {
    alone(&[], || {
        for (cells, is_characteristic, upwinding) in
            [(&[6, 30][..], 1, GRIDGRAFT_FLOW_UPWIND_ROE), (&[4, 5, 30], 0, GRIDGRAFT_FLOW_UPWIND_RUSANOV)]
        {
            let vertical = cells.len() - 1;
            let mut case = Case { gravity: Some(1.0), ..Case::new(cells, 0.1) };
            case.scheme = gridgraft_flow_scheme { weights: 3, is_characteristic, upwinding, ..case.scheme };
            case.close(vertical, GRIDGRAFT_FLOW_ZONE_SLIP_WALL);
            let at_rest = |at: [f64; 3]| ((-at[vertical]).exp(), [0.0; 3], (-at[vertical]).exp());
            let error = case.largest_error(&case.run(at_rest, 1.0, 40).unwrap(), at_rest);
            assert!(error < 1e-13, "in {} dimensions: {error:e}", cells.len());
        }
    });
}
