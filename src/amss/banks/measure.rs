//! What a host can learn of a bank without downloading it.

use std::ops::Range;

use gridgraft_engine::bssn::{self, Diagnostic, Problem, WEYL_FIELDS, WEYL_PARITY};
use gridgraft_engine::cpu::interpolation::Point;
use gridgraft_engine::cpu::{self, HostBuffer};
use gridgraft_engine::grid::{Fields, Grid, Norm, Segment};
use gridgraft_engine::{Backend, cuda};
use gridgraft_kernels::bssn::fields::GEOMETRY;
use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, ensure, error, settings, threads};

use super::{Key, Tag, copy_of, table};

/// A field's number, and its signs under the mirrors.
pub type SignedField = (usize, [f64; 3]);

/// Points of a cell-centred grid to interpolate to.
pub struct Probe<'a> {
    /// The grid.
    pub grid: Grid,
    /// The nodes along each axis, which has at least as many points.
    pub nodes: usize,
    /// The coordinates of each point.
    pub points: &'a [[f64; 3]],
}

impl Probe<'_> {
    fn locate(&self, point: [f64; 3]) -> Result<Point> {
        Point::new(&self.grid, Centring::Cell, point, self.nodes)
    }

    /// Fills `values` with the fields of `state`, for each point in turn.
    fn sample(&self, state: &Fields, fields: &[SignedField], values: &mut [f64]) -> Result {
        /// This bounds the memory that the points' weights take.
        const POINTS_A_LAUNCH: usize = 1 << 14;
        let Backend::Cuda(device) = state.backend() else {
            let arrays = state.slices();
            let arrays: Vec<_> = fields.iter().map(|&(field, signs)| (arrays[field], signs)).collect();
            return self.sample_arrays(&arrays, values);
        };
        assert_eq!(state.shape(), self.grid.shape);
        let mut batches =
            self.points.chunks(POINTS_A_LAUNCH).zip(values.chunks_mut(POINTS_A_LAUNCH * fields.len()));
        batches.try_for_each(|(points, values)| {
            let points = points.iter().map(|&point| self.locate(point)).collect::<Result<Vec<_>>>()?;
            // SAFETY: the points were made for this shape, and all alike.
            unsafe { cuda::states::sample(device, state, fields, &points, values) }
        })
    }

    /// Fills `values` with arrays of the host, each given with its mirror signs, for each point in turn.
    pub fn sample_arrays(&self, arrays: &[(&[f64], [f64; 3])], values: &mut [f64]) -> Result {
        const POINTS_A_TASK: usize = 256;
        let isa = settings()?.isa;
        let tasks = self.points.chunks(POINTS_A_TASK).zip(values.chunks_mut(POINTS_A_TASK * arrays.len()));
        threads::for_each(tasks, |(points, values)| {
            for (&point, values) in points.iter().zip(values.chunks_mut(arrays.len())) {
                let point = self.locate(point).expect("each axis has room for the nodes");
                for (value, &(array, signs)) in values.iter_mut().zip(arrays) {
                    *value = point.value(isa, array, signs);
                }
            }
        });
        Ok(())
    }

    /// Refuses a point that is more than a spacing beyond the outermost points of the grid.
    pub fn check_inside(&self) -> Result {
        for (number, point) in self.points.iter().enumerate() {
            for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
                let (first, spacing) = (self.grid.origin[axis], self.grid.spacing[axis]);
                let last = self.grid.coordinate(axis, self.grid.shape.extents()[axis] - 1);
                ensure!(
                    (first - spacing..=last + spacing).contains(&point[axis]),
                    "point {number} is {point:?}, but {name} runs from {first} to {last}"
                );
            }
        }
        Ok(())
    }
}

/// The norms of some fields over a box of the block's own points.
pub(super) fn norms(state: &Fields, fields: Range<usize>, region: &Segment) -> Result<Vec<Norm>> {
    match state.backend() {
        Backend::Cpu => Ok(cpu::segments::norms(state.shape(), &state.slices()[fields], region)),
        Backend::Cuda(device) => cuda::states::norms(device, state, fields, region),
    }
}

/// Runs `work` on the state of a bank that has `count` fields: that of `key`, or else the current one.
fn with_state<T>(
    tag: Tag,
    key: Option<&Key>,
    grid: &Grid,
    count: usize,
    work: impl FnOnce(&Fields) -> Result<T>,
) -> Result<T> {
    table::with(tag, grid.shape, |block| work(&block.read(key, count)?.fields))
}

/// Fills `values` with fields of a bank, for each point in turn.
pub fn interpolate(
    tag: Tag,
    key: Option<&Key>,
    probe: &Probe,
    fields: &[SignedField],
    values: &mut [f64],
) -> Result {
    let count = fields.iter().map(|(field, _)| field + 1).max().unwrap_or(0);
    with_state(tag, key, &probe.grid, count, |state| probe.sample(state, fields, values))
}

/// As [`interpolate`], from the bank that has the arrays of `subset`. No bank's age or role changes.
pub fn peek(tag: Tag, subset: &Key, probe: &Probe, fields: &[SignedField], values: &mut [f64]) -> Result {
    let sampled = table::with_known(tag, probe.grid.shape, |block| {
        block.peek(subset).map(|bank| probe.sample(&bank.fields, fields, values)).transpose()
    })?;
    sampled
        .flatten()
        .ok_or_else(|| error!("block_tag is {tag}, which has no bank with the arrays of state_host_key"))
}

/// The norms of a bank's constraints over a region, and whether they and the state are finite there.
pub fn constraint_norms(
    tag: Tag,
    key: Option<&Key>,
    problem: &Problem,
    sources: Option<&Key>,
    region: &Segment,
) -> Result<(Vec<Norm>, bool)> {
    let (count, sources) = (problem.physics.matter.fields(), sources.map(copy_of).transpose()?);
    with_state(tag, key, &problem.grid, count, |state| {
        let constraints = bssn::diagnose(problem, Diagnostic::Constraints, state, sources.as_ref())?;
        let of_constraints = norms(&constraints, 0..constraints.count(), region)?;
        let is_finite =
            norms(state, 0..count, region)?.iter().chain(&of_constraints).all(|n| n.largest.is_finite());
        Ok((of_constraints, is_finite))
    })
}

/// Fills `values` with the real and imaginary parts of Ψ₄ of a bank, at each point.
pub fn psi4(
    tag: Tag,
    key: Option<&Key>,
    problem: &Problem,
    probe: &Probe,
    values: &mut [[f64; 2]],
) -> Result {
    let fields: Vec<_> = WEYL_PARITY.into_iter().enumerate().collect();
    let mut weyl = HostBuffer::new(WEYL_FIELDS * values.len())?;
    with_state(tag, key, &problem.grid, GEOMETRY, |state| {
        probe.sample(&bssn::diagnose(problem, Diagnostic::Weyl, state, None)?, &fields, &mut weyl)
    })?;
    for ((value, &point), &weyl) in values.iter_mut().zip(probe.points).zip(weyl.as_chunks().0) {
        *value = bssn::psi4(point, weyl);
    }
    Ok(())
}
