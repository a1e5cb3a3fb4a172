//! Checks the description of a flow.

use std::array;
use std::ffi::c_int;

use gridgraft_engine::grid::{MAX_EXTENT, MAX_POINTS};
use gridgraft_kernels::flow::zones::{Condition, Rule};
use gridgraft_kernels::flow::{Scheme, Upwinding};
use gridgraft_kernels::weno;
use gridgraft_runtime::{Result, ensure, error, memory};

use super::records::*;
use crate::abi::numbers::within;
use crate::abi::pointers::array;
use crate::hypar::flow::layout::{Layout, PIECE_GHOSTS};
use crate::hypar::flow::problem::{Body, BodyCell, Problem, Ramp, Tableau, Viscosity, Zone};
use crate::mesh::arguments::records;

const MOST_ZONES: usize = 1 << 16;
const MOST_RANKS: usize = 1 << 24;

/// # Safety
/// Each pointer in `given` is null or valid for what its record says.
pub unsafe fn read(given: &gridgraft_flow_problem) -> Result<(Problem, Layout)> {
    let gridgraft_flow_scheme { gamma, weights, eps, is_characteristic, upwinding, .. } = given.scheme;
    ensure!(gamma.is_finite() && gamma > 1.0, "gamma is {gamma}, but must be above 1");
    ensure!(eps.is_finite() && eps >= 0.0, "eps is {eps}, but must be finite and not negative");
    let dimensions = within("dimensions", given.grid.dimensions, 2..=3)?;
    // SAFETY: each axis has its lists, and so has the grid.
    let (layout, inverse_widths) = unsafe { read_grid(&given.grid, dimensions) }?;
    let is_periodic = array::from_fn(|axis| axis < dimensions && given.grid.axes[axis].is_periodic != 0);
    // SAFETY: each is null or one record.
    let (atmosphere, body) = unsafe { (given.atmosphere.as_ref(), given.body.as_ref()) };
    ensure!(body.is_none() || dimensions == 3, "a body needs three dimensions");
    let viscosity = read_viscosity(&given.scheme)?;
    let scheme = Scheme {
        dimensions,
        weights: (weights != -1)
            .then(|| within("weights", weights, 0..=3))
            .transpose()?
            .map(|n| weno::Scheme::ALL[n]),
        is_characteristic: is_characteristic != 0,
        upwinding: Upwinding::ALL[within("upwinding", upwinding, 0..=2)?],
        is_viscous: viscosity.is_some(),
        has_atmosphere: atmosphere.is_some(),
        gravity: array::from_fn(|axis| {
            axis < dimensions && atmosphere.is_some_and(|it| it.has_gravity[axis] != 0)
        }),
        has_body: body.is_some(),
    };
    // SAFETY: the list has that many zones.
    let zones = unsafe { records("zones", given.zones, given.zone_count, MOST_ZONES) }?;
    let zone = |zone| read_zone(zone, &layout, dimensions, gamma, is_periodic);
    let problem = Problem {
        scheme,
        gamma,
        eps,
        viscosity,
        pressure_over_density: atmosphere.map_or(0.0, |atmosphere| atmosphere.pressure_over_density),
        // SAFETY: its lists are as long as its stages need.
        tableau: unsafe { read_tableau(&given.tableau) }?,
        inverse_widths,
        is_periodic,
        zones: zones.iter().map(zone).collect::<Result<_>>()?,
        // SAFETY: its list has its count of cells.
        body: body.map(|body| unsafe { read_body(body, &layout) }).transpose()?,
        is_accounted: given.keeps_accounts != 0,
    };
    Ok((problem, layout))
}

fn read_viscosity(scheme: &gridgraft_flow_scheme) -> Result<Option<Viscosity>> {
    let gridgraft_flow_scheme { reynolds, prandtl, viscous_order: order, .. } = *scheme;
    if reynolds <= 0.0 {
        return Ok(None);
    }
    ensure!(
        reynolds > 0.0 && prandtl > 0.0,
        "reynolds is {reynolds} and prandtl is {prandtl}, but both must be positive"
    );
    ensure!(matches!(order, 2 | 4), "viscous_order is {order}, but must be 2 or 4");
    Ok(Some(Viscosity { reynolds, prandtl, order: order as usize }))
}

/// # Safety
/// Its lists are as long as its stages need.
unsafe fn read_tableau(tableau: &gridgraft_flow_tableau) -> Result<Tableau> {
    let stages = within("stages", tableau.stages, 1..=GRIDGRAFT_FLOW_MOST_STAGES as usize)?;
    // SAFETY: `a` is square, and the others have an entry for each stage.
    let (a, b, c) = unsafe {
        (
            array("a", tableau.a, stages * stages)?,
            array("b", tableau.b, stages)?,
            array("c", tableau.c, stages)?,
        )
    };
    let rows = a.chunks(stages).skip(1).chain([b]);
    let weights = Vec::from_iter(rows.enumerate().map(|(stage, row)| row[..=stage].to_vec()));
    ensure!(
        weights.iter().flatten().chain(c).all(|entry| entry.is_finite()),
        "the Butcher table is not finite"
    );
    Ok(Tableau { times: c.into(), weights })
}

/// The layout, and each axis's inverse widths.
///
/// # Safety
/// Each of its lists is as long as its counts say.
unsafe fn read_grid(grid: &gridgraft_flow_grid, dimensions: usize) -> Result<(Layout, [Vec<f64>; 3])> {
    let mut cuts: [_; 3] = array::from_fn(|_| vec![0, 1]);
    let mut inverse_widths: [_; 3] = array::from_fn(|_| vec![1.0]);
    for (number, axis) in grid.axes[..dimensions].iter().enumerate() {
        // SAFETY: there is a cut before each part, and one after the last.
        let given = unsafe { array("cuts", axis.cuts, 1 + within("parts", axis.parts, 1..=MAX_EXTENT)?) }?;
        let are_wide = given.windows(2).all(|pair| pair[1].saturating_sub(pair[0]) >= PIECE_GHOSTS as c_int);
        ensure!(
            given[0] == 0 && are_wide,
            "the cuts of axis {number} must rise from 0, by at least {PIECE_GHOSTS}"
        );
        cuts[number] = given.iter().map(|&cut| cut as usize).collect();
        // SAFETY: there is one for each cell.
        let given = unsafe { array("inverse_widths", axis.inverse_widths, given[given.len() - 1] as usize) }?;
        ensure!(given.iter().all(|inverse| inverse.is_finite()), "a cell of axis {number} has no width");
        inverse_widths[number] = memory::collect(given.iter().copied())?;
    }
    let ranks: usize = cuts.iter().map(|cuts| cuts.len() - 1).product();
    ensure!(ranks <= MOST_RANKS, "there are {ranks} pieces, but can be at most {MOST_RANKS}");
    // SAFETY: the list has that many ranks.
    let workers =
        unsafe { array("workers", grid.workers, within("worker_count", grid.worker_count, 1..=ranks)?) }?;
    ensure!(workers.is_sorted_by(|a, b| a < b), "the workers must rise");
    let workers =
        workers.iter().map(|&rank| within("a worker", rank, 0..=ranks - 1)).collect::<Result<Vec<_>>>()?;
    Ok((Layout::new(dimensions, cuts, &workers, within("rank", grid.rank, 0..=ranks - 1)?), inverse_widths))
}

fn read_zone(
    zone: &gridgraft_flow_zone,
    layout: &Layout,
    dimensions: usize,
    gamma: f64,
    is_periodic: [bool; 3],
) -> Result<Zone> {
    let axis = within("a zone's axis", zone.axis, 0..=dimensions - 1)?;
    ensure!(!is_periodic[axis], "axis {axis} is periodic, and so can have no zone");
    let mut cells = [0..1, 0..1, 0..1];
    for along in (0..dimensions).filter(|&along| along != axis) {
        let first = within("a zone's first cell", zone.first[along], 0..=layout.extent(along))?;
        cells[along] = first..within("a zone's end", zone.end[along], first..=layout.extent(along))?;
    }

    let copied =
        Condition { density: Rule::COPIED, velocity: [Rule::COPIED; 3], internal_energy: Rule::COPIED };
    let inflow =
        Condition { density: Rule::given(zone.density), velocity: zone.velocity.map(Rule::given), ..copied };
    let internal_energy = Rule::given(zone.pressure / (gamma - 1.0));
    let outflow = Condition { internal_energy, ..copied };
    let wall = zone.velocity.map(Rule::on_boundary);
    let condition = match zone.kind {
        GRIDGRAFT_FLOW_ZONE_EXTRAPOLATED => copied,
        GRIDGRAFT_FLOW_ZONE_SLIP_WALL => Condition {
            velocity: array::from_fn(|along| if along == axis { wall[axis] } else { Rule::COPIED }),
            ..copied
        },
        GRIDGRAFT_FLOW_ZONE_NO_SLIP_WALL => Condition { velocity: wall, ..copied },
        GRIDGRAFT_FLOW_ZONE_SUBSONIC_INFLOW | GRIDGRAFT_FLOW_ZONE_SUBSONIC => inflow,
        GRIDGRAFT_FLOW_ZONE_SUBSONIC_OUTFLOW => outflow,
        GRIDGRAFT_FLOW_ZONE_SUPERSONIC_INFLOW => Condition { internal_energy, ..inflow },
        other => return Err(error!("there is no kind of zone {other}")),
    };
    let outflow = (zone.kind == GRIDGRAFT_FLOW_ZONE_SUBSONIC).then_some(outflow);
    Ok(Zone { axis, is_high: zone.is_high != 0, cells, condition, outflow })
}

/// # Safety
/// Its list has its count of cells.
unsafe fn read_body(body: &gridgraft_flow_body, layout: &Layout) -> Result<Body> {
    let gridgraft_flow_body { ramp_time: duration, ramp_width: width, .. } = *body;
    let ramp = match body.ramp {
        GRIDGRAFT_FLOW_RAMP_NONE => Ramp::Constant(1.0),
        GRIDGRAFT_FLOW_RAMP_LINEAR => Ramp::Linear { duration },
        GRIDGRAFT_FLOW_RAMP_LOGISTIC => Ramp::Logistic { duration, width },
        GRIDGRAFT_FLOW_RAMP_OFF => Ramp::Constant(0.0),
        other => return Err(error!("there is no kind of ramp {other}")),
    };
    // SAFETY: the list has that many cells.
    let given = unsafe { records("the body's cells", body.cells, body.cell_count, MAX_POINTS) }?;
    let mut cells = memory::with_capacity(given.len())?;
    for cell in given {
        let is_inside = (0..3).all(|axis| (0..layout.extent(axis) as c_int).contains(&cell.index[axis]));
        ensure!(is_inside, "the body's cell {:?} is outside the grid", cell.index);
        // A trilinear weight is a product of one for each axis, and each axis's two add up to 1.
        let share = |axis: usize, side: usize| {
            (0..8).filter(|n| n >> axis & 1 == side).map(|n| cell.weights[n]).sum()
        };
        cells.push(BodyCell {
            index: cell.index.map(|index| index as usize),
            probe: cell.probe.map(|index| index as isize),
            weights: array::from_fn(|axis| [share(axis, 0), share(axis, 1)]),
            depth: cell.depth,
        });
    }
    let temperature = (body.is_isothermal != 0).then_some([body.temperature, body.temperature_tolerance]);
    Ok(Body { cells, temperature, ramp })
}
