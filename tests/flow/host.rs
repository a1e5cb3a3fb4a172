//! A stand-in for HyPar: a grid cut into pieces, and a run on them.

use std::ffi::{CStr, c_int};
use std::{array, ptr, thread};

use gridgraft::hypar::flow::symbols::records::*;
use gridgraft::hypar::flow::symbols::*;
use gridgraft::support::gridgraft_last_error;

use crate::network::Mailbox;

pub const GAMMA: f64 = 1.4;
const GHOSTS: isize = 3;

/// The density, the velocity and the pressure.
pub type Gas = (f64, [f64; 3], f64);

/// A box that starts at the origin, and is periodic along each axis that has no zone.
#[derive(Clone)]
pub struct Case {
    pub cells: Vec<usize>,
    pub spacing: f64,
    pub scheme: gridgraft_flow_scheme,
    pub zones: Vec<gridgraft_flow_zone>,
    /// Gravity along the last axis, on an isothermal atmosphere with p = ρ.
    pub gravity: Option<f64>,
    /// The cells of an immersed body, and its temperature if it has one.
    pub body: Option<(Vec<gridgraft_flow_body_cell>, Option<f64>)>,
    pub parts: [usize; 3],
    pub workers: Vec<c_int>,
}

pub struct Outcome {
    /// The variables of each cell, with x fastest.
    pub cells: Vec<Vec<f64>>,
    /// Those of the last step, from each rank.
    pub measures: Vec<gridgraft_flow_measures>,
}

pub fn zone(kind: c_int, axis: usize, is_high: bool, cells: &[usize]) -> gridgraft_flow_zone {
    let end = array::from_fn(|axis| cells.get(axis).map_or(1, |&count| count as c_int));
    let (axis, is_high) = (axis as c_int, is_high.into());
    gridgraft_flow_zone {
        kind,
        axis,
        is_high,
        first: [0; 3],
        end,
        density: 1.0,
        velocity: [0.0; 3],
        pressure: 1.0,
    }
}

impl Case {
    /// An inviscid one on one rank, with mapped weights and Roe's flux.
    pub fn new(cells: &[usize], spacing: f64) -> Self {
        let scheme = gridgraft_flow_scheme {
            gamma: GAMMA,
            weights: 1,
            eps: 1e-6,
            is_characteristic: 0,
            upwinding: GRIDGRAFT_FLOW_UPWIND_ROE,
            reynolds: 0.0,
            prandtl: 0.72,
            viscous_order: 4,
        };
        let cells = cells.into();
        Self {
            cells,
            spacing,
            scheme,
            zones: Vec::new(),
            gravity: None,
            body: None,
            parts: [1; 3],
            workers: vec![0],
        }
    }

    /// Puts a zone of one kind on both ends of an axis.
    pub fn close(&mut self, axis: usize, kind: c_int) {
        self.zones.extend([false, true].map(|is_high| zone(kind, axis, is_high, &self.cells)));
    }

    fn extents(&self) -> [usize; 3] {
        array::from_fn(|axis| self.cells.get(axis).copied().unwrap_or(1))
    }

    fn centre(&self, index: [isize; 3]) -> [f64; 3] {
        index.map(|index| (index as f64 + 0.5) * self.spacing)
    }

    /// The centre of each cell, with x fastest.
    pub fn centres(&self) -> Vec<[f64; 3]> {
        indices(self.extents().map(|extent| 0..extent as isize)).map(|index| self.centre(index)).collect()
    }

    pub fn variables(&self, (density, velocity, pressure): Gas) -> Vec<f64> {
        let velocity = &velocity[..self.cells.len()];
        let energy = pressure / (GAMMA - 1.0) + 0.5 * density * velocity.iter().map(|v| v * v).sum::<f64>();
        [density].into_iter().chain(velocity.iter().map(|v| density * v)).chain([energy]).collect()
    }

    /// Takes so many steps of RK4. The error is that of the first rank that has one.
    pub fn run(
        &self,
        start: impl Fn([f64; 3]) -> Gas + Sync,
        time: f64,
        steps: usize,
    ) -> Result<Outcome, String> {
        let start = &start;
        let pieces = thread::scope(|scope| {
            let mailboxes = Mailbox::of_ranks(self.parts.iter().product()).into_iter().enumerate();
            let threads = Vec::from_iter(mailboxes.map(|(rank, mut mailbox)| {
                scope.spawn(move || (self.run_rank(rank, &mut mailbox, start, time, steps), mailbox))
            }));
            Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))
        });
        let mut outcome = Outcome { cells: Vec::new(), measures: Vec::new() };
        let mut cells = Vec::new();
        for (piece, _) in pieces {
            let (own, measures) = piece?;
            cells.extend(own);
            outcome.measures.push(measures);
        }
        cells.sort_by_key(|([i, j, k], _)| [*k, *j, *i]);
        outcome.cells = cells.into_iter().map(|(_, variables)| variables).collect();
        Ok(outcome)
    }

    fn run_rank(
        &self,
        rank: usize,
        mailbox: &mut Mailbox,
        start: &impl Fn([f64; 3]) -> Gas,
        time: f64,
        steps: usize,
    ) -> Result<(Cells, gridgraft_flow_measures), String> {
        let (dimensions, extents) = (self.cells.len(), self.extents());
        let cuts: [_; 3] = array::from_fn(|axis| {
            Vec::from_iter((0..=self.parts[axis]).map(|n| (n * extents[axis] / self.parts[axis]) as c_int))
        });
        let place = indices(self.parts.map(|count| 0..count as isize)).nth(rank).unwrap();
        let own: [_; 3] =
            array::from_fn(|axis| [0, 1].map(|n| cuts[axis][place[axis] as usize + n] as isize));
        let ghosts = |axis| if axis < dimensions { GHOSTS } else { 0 };
        let padded = Vec::from_iter(indices(array::from_fn(|axis| {
            own[axis][0] - ghosts(axis)..own[axis][1] + ghosts(axis)
        })));
        let mut state =
            Vec::from_iter(padded.iter().flat_map(|&index| self.variables(start(self.centre(index)))));

        // As in HyPar, the atmosphere's ghosts are mirror images.
        let top = extents[dimensions - 1] as f64 * self.spacing;
        let height = |index| top - (top - self.centre(index)[dimensions - 1].abs()).abs();
        let profile = |sign: f64| {
            Vec::from_iter(padded.iter().map(|&it| (sign * self.gravity.unwrap_or(0.0) * height(it)).exp()))
        };
        let (volume, pressure) = (profile(1.0), profile(-1.0));
        let atmosphere = gridgraft_flow_atmosphere {
            volume: volume.as_ptr(),
            pressure: pressure.as_ptr(),
            pressure_over_density: 1.0,
            has_gravity: array::from_fn(|axis| (axis + 1 == dimensions).into()),
        };
        let (inside, temperature) = self.body.clone().unwrap_or_default();
        let is_inside =
            |index: &[isize; 3]| inside.iter().any(|cell| cell.index.map(|n| n as isize) == *index);
        let mask = Vec::from_iter(padded.iter().map(|index| f64::from(!is_inside(index))));
        let body = gridgraft_flow_body {
            mask: mask.as_ptr(),
            cells: inside.as_ptr(),
            cell_count: inside.len() as c_int,
            is_isothermal: temperature.is_some().into(),
            temperature: temperature.unwrap_or(0.0),
            temperature_tolerance: 5.0,
            ramp: GRIDGRAFT_FLOW_RAMP_NONE,
            ramp_time: 0.0,
            ramp_width: 0.0,
        };
        let inverse_widths = extents.map(|extent| vec![1.0 / self.spacing; extent]);
        let axes = array::from_fn(|axis| gridgraft_flow_axis {
            parts: self.parts[axis] as c_int,
            cuts: cuts[axis].as_ptr(),
            inverse_widths: inverse_widths[axis].as_ptr(),
            is_periodic: self.zones.iter().all(|zone| zone.axis != axis as c_int).into(),
        });
        let a = [[0.0; 4], [0.5, 0.0, 0.0, 0.0], [0.0, 0.5, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
        let (b, c) = ([1.0, 2.0, 2.0, 1.0].map(|weight| weight / 6.0), [0.0, 0.5, 0.5, 1.0]);
        let problem = gridgraft_flow_problem {
            scheme: self.scheme,
            tableau: gridgraft_flow_tableau { stages: 4, a: a.as_ptr().cast(), b: b.as_ptr(), c: c.as_ptr() },
            grid: gridgraft_flow_grid {
                dimensions: dimensions as c_int,
                axes,
                rank: rank as c_int,
                workers: self.workers.as_ptr(),
                worker_count: self.workers.len() as c_int,
            },
            zones: self.zones.as_ptr(),
            zone_count: self.zones.len() as c_int,
            atmosphere: self.gravity.map_or(ptr::null(), |_| &atmosphere),
            body: self.body.as_ref().map_or(ptr::null(), |_| &body),
            keeps_accounts: 1,
        };

        let mut measures = gridgraft_flow_measures::default();
        let dt = time / steps as f64;
        let flow = unsafe { gridgraft_flow_create(&problem, &mailbox.network()) };
        let has_run = !flow.is_null()
            && unsafe { gridgraft_flow_load(flow, state.as_ptr()) } == 0
            && (0..steps).all(|step| {
                let wanted = if step + 1 == steps { &raw mut measures } else { ptr::null_mut() };
                unsafe { gridgraft_flow_step(flow, step as f64 * dt, dt, wanted) == 0 }
            })
            && unsafe { gridgraft_flow_store(flow, state.as_mut_ptr()) } == 0;
        unsafe { gridgraft_flow_destroy(flow) };
        if !has_run {
            return Err(unsafe { CStr::from_ptr(gridgraft_last_error()) }.to_string_lossy().into());
        }
        let cells = padded.into_iter().zip(state.chunks(dimensions + 2).map(Vec::from));
        let is_own =
            |index: &[isize; 3]| (0..3).all(|axis| (own[axis][0]..own[axis][1]).contains(&index[axis]));
        Ok((cells.filter(|(index, _)| is_own(index)).collect(), measures))
    }

    /// The largest difference in any variable between a run's cells and some gas.
    pub fn largest_error(&self, outcome: &Outcome, exact: impl Fn([f64; 3]) -> Gas) -> f64 {
        let expected = self.centres().into_iter().flat_map(|centre| self.variables(exact(centre)));
        outcome
            .cells
            .iter()
            .flatten()
            .zip(expected)
            .map(|(found, expected)| (found - expected).abs())
            .fold(0.0, f64::max)
    }
}

/// Some cells' indices and variables.
type Cells = Vec<([isize; 3], Vec<f64>)>;

fn indices([x, y, z]: [std::ops::Range<isize>; 3]) -> impl Iterator<Item = [isize; 3]> {
    z.flat_map(move |k| {
        let x = x.clone();
        y.clone().flat_map(move |j| x.clone().map(move |i| [i, j, k]))
    })
}
