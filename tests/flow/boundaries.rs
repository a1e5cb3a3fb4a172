//! Zones, bodies and ranks, and what stops a run.

use gridgraft::hypar::flow::symbols::records::*;

use crate::child::alone;
use crate::host::{Case, GAMMA, Gas, zone};

fn uneven([x, y, z]: [f64; 3]) -> Gas {
    let ripple = |phase: f64| 0.05 * (7.0 * x + 5.0 * y + 9.0 * z + phase).sin();
    (1.0 + ripple(0.0), [0.2 + ripple(1.0), ripple(2.0), ripple(3.0)], 1.0 + ripple(4.0))
}

/// A cell whose probe lies `reach` cells up along x, amid the next cells along y and z.
fn body_cell([i, j, k]: [i32; 3], reach: i32) -> gridgraft_flow_body_cell {
    gridgraft_flow_body_cell { index: [i, j, k], probe: [i + reach, j, k], weights: [0.125; 8], depth: 0.4 }
}

/// A viscous channel with each kind of boundary, and a body on a seam between pieces and on a periodic face.
fn channel() -> Case {
    let cells = [13, 9, 6];
    let mut case = Case::new(&cells, 0.1);
    case.scheme.reynolds = 30.0;
    let wind = [0.2, 0.0, 0.0];
    case.zones = vec![
        gridgraft_flow_zone { velocity: wind, ..zone(GRIDGRAFT_FLOW_ZONE_SUBSONIC_INFLOW, 0, false, &cells) },
        zone(GRIDGRAFT_FLOW_ZONE_SUBSONIC_OUTFLOW, 0, true, &cells),
        zone(GRIDGRAFT_FLOW_ZONE_SLIP_WALL, 1, false, &cells),
        gridgraft_flow_zone { first: [4, 0, 0], ..zone(GRIDGRAFT_FLOW_ZONE_NO_SLIP_WALL, 1, false, &cells) },
        gridgraft_flow_zone { velocity: wind, ..zone(GRIDGRAFT_FLOW_ZONE_SUBSONIC, 1, true, &cells) },
    ];
    case.body = Some((vec![body_cell([5, 3, 5], 1), body_cell([5, 3, 2], 1)], Some(1.1)));
    case
}

#[test]
fn no_result_depends_on_the_pieces_or_on_who_works() {
    alone(&[], || {
        let expected = channel().run(uneven, 0.03, 3).unwrap();
        for (parts, workers) in
            [([2, 2, 2], (0..8).collect()), ([2, 3, 1], vec![0]), ([4, 1, 2], vec![0, 3, 6])]
        {
            let found = Case { parts, workers, ..channel() }.run(uneven, 0.03, 3).unwrap();
            assert!(found.cells == expected.cells, "in {parts:?} pieces");
            assert_eq!(found.measures.iter().map(|it| it.cfl).fold(0.0, f64::max), expected.measures[0].cfl);
        }
    });
}

#[test]
fn the_measures_are_those_of_the_states_and_the_accounts_balance() {
    alone(&[], || {
        let mut case = Case { body: None, ..channel() };
        case.scheme.reynolds = 0.0;
        let outcome = case.run(uneven, 0.01, 1).unwrap();
        let measures = outcome.measures[0];
        let before = Vec::from_iter(case.centres().into_iter().map(uneven));
        let fastest = |&(density, velocity, pressure): &Gas| {
            velocity.iter().fold(0.0, |most: f64, v| most.max(v.abs())) + (GAMMA * pressure / density).sqrt()
        };
        assert!((measures.cfl - 0.1 * before.iter().map(fastest).fold(0.0, f64::max)).abs() < 1e-14);

        let before = Vec::from_iter(before.into_iter().map(|gas| case.variables(gas)));
        let changes =
            before.iter().flatten().zip(outcome.cells.iter().flatten()).map(|(old, new)| (new - old).powi(2));
        assert!((measures.squared_change / changes.sum::<f64>() - 1.0).abs() < 1e-10);
        for variable in 0..5 {
            let total: f64 = before.iter().map(|cell| cell[variable] * 1e-3).sum();
            assert!((measures.totals[variable] + measures.outflow[variable] - total).abs() < 1e-13);
        }
        assert!(measures.outflow[0].abs() > 1e-6);
    });
}

#[test]
fn a_couette_flow_between_walls_keeps_its_slope() {
    alone(&[], || {
        let mut case = Case::new(&[3, 10], 0.1);
        case.scheme.reynolds = 20.0;
        case.close(1, GRIDGRAFT_FLOW_ZONE_NO_SLIP_WALL);
        case.zones[1].velocity[0] = 1e-6;
        let couette = |[_, y, _]: [f64; 3]| (1.0, [1e-6 * y, 0.0, 0.0], 1.0 / GAMMA);
        assert!(case.largest_error(&case.run(couette, 0.4, 20).unwrap(), couette) < 1e-12);
    });
}

#[test]
fn a_cell_in_a_body_mirrors_its_probe() {
    alone(&[], || {
        for temperature in [None, Some(1.1)] {
            let case = Case {
                body: Some((vec![body_cell([1, 1, 1], 2)], temperature)),
                ..Case::new(&[6, 4, 4], 1.0)
            };
            let sheared = |[x, y, z]: [f64; 3]| (2.0, [0.0, 0.0, 1e-8 * (x + y + z)], 3.0);
            let cell = &case.run(sheared, 0.0, 1).unwrap().cells[1 + 6 * (1 + 4)];
            // On the surface the gas is at rest, and has the wall's temperature.
            let density = temperature.map_or(2.0, |wall| 3.0 / (wall + 0.4 * (wall - 1.5)));
            let expected = case.variables((density, [0.0, 0.0, -0.4 * 1e-8 * (4.0 + 2.0 + 2.0)], 3.0));
            assert!(
                cell.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-14),
                "{cell:?}"
            );
        }
    });
}

#[test]
fn an_outflow_with_no_pressure_leaves_a_supersonic_flow_finite() {
    alone(&[], || {
        let mut case = Case::new(&[12, 12], 0.1);
        case.scheme.reynolds = 1e5;
        case.zones = vec![
            gridgraft_flow_zone {
                velocity: [3.0, 0.0, 0.0],
                ..zone(GRIDGRAFT_FLOW_ZONE_SUPERSONIC_INFLOW, 0, false, &[12; 2])
            },
            gridgraft_flow_zone {
                pressure: 0.0,
                ..zone(GRIDGRAFT_FLOW_ZONE_SUBSONIC_OUTFLOW, 0, true, &[12; 2])
            },
        ];
        let start = |at| (uneven(at).0, [3.0, uneven(at).1[1], 0.0], 1.0);
        assert!(case.largest_error(&case.run(start, 0.01, 4).unwrap(), start) < 0.5);
    });
}

#[test]
fn a_nan_stops_the_run_and_names_its_time() {
    alone(&[], || {
        let start = |[x, ..]: [f64; 3]| (1.0, [0.0; 3], if x > 4.0 { -1.0 } else { 1.0 });
        let message = Case::new(&[8, 8], 1.0).run(start, 1.0, 4).err().unwrap();
        assert!(message.contains("a NaN at t = 2.5e-1"), "{message}");
    });
}

#[test]
fn a_bad_problem_is_refused_with_its_cause() {
    let refused = |change: fn(&mut Case), cause: &str| {
        let mut case = channel();
        change(&mut case);
        let message = case.run(uneven, 0.01, 1).err().unwrap();
        assert!(message.contains(cause), "{message}");
    };
    refused(|case| case.scheme.gamma = 1.0, "gamma is 1");
    refused(|case| case.scheme.viscous_order = 3, "viscous_order is 3");
    refused(|case| case.zones[0].end[1] = 10, "a zone's end is 10");
    refused(|case| case.parts[2] = 3, "the cuts of axis 2");
    refused(|case| case.workers = vec![1], "a worker is 1");
    refused(|case| case.body = Some((vec![body_cell([5, 3, 2], 40)], None)), "a probe of the body");
}
