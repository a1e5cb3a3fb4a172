//! Interpolation to one point.

use gridgraft_kernels::interpolation::{MAX_NODES, Window};
use gridgraft_kernels::scheme::Centring;
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::{check_nodes, fold, fold_all};
use crate::ensure;
use crate::grid::{Grid, Shape};
use crate::runtime::Result;

/// The nodes and weights of one point in a block, which serve every field on that block.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    shape: Shape,
    centring: Centring,
    windows: [Window; 3],
}

impl Point {
    /// The point at the coordinates `at`, with `nodes` nodes an axis, by the rule of [`Window::around`].
    #[inline]
    pub fn new(grid: &Grid, centring: Centring, at: [f64; 3], nodes: usize) -> Result<Self> {
        ensure!((1..=MAX_NODES).contains(&nodes), "the order is {nodes}, but must be from 1 to {MAX_NODES}");
        let window = |axis: usize| {
            let position = (at[axis] - grid.origin[axis]) / grid.spacing[axis];
            Window::around(
                position,
                nodes,
                grid.shape.extents()[axis],
                grid.mirrored(axis).then_some(centring),
            )
        };
        let mirrored = [grid.mirrored(0), grid.mirrored(1), grid.mirrored(2)];
        Self::with_windows(grid.shape, centring, mirrored, [window(0), window(1), window(2)])
            .map_err(|error| error.about(format_args!("the order is {nodes}")))
    }

    /// A point with the given windows. They may reach below index 0 on the `mirrored` axes.
    #[inline]
    pub fn with_windows(
        shape: Shape,
        centring: Centring,
        mirrored: [bool; 3],
        windows: [Window; 3],
    ) -> Result<Self> {
        for (axis, window) in windows.iter().enumerate() {
            let nodes = window.first..window.first + window.nodes as isize;
            check_nodes(nodes, shape, axis, mirrored[axis].then_some(centring))?;
        }
        Ok(Self { shape, centring, windows })
    }

    /// The windows along x, y and z.
    pub fn windows(&self) -> &[Window; 3] {
        &self.windows
    }

    /// The value there of a field with the given signs under the mirrors.
    #[inline]
    pub fn value(&self, isa: Isa, field: &[f64], signs: [f64; 3]) -> f64 {
        dispatch!(isa, |simd| self.sum(simd, field, signs))
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, field: &[f64], signs: [f64; 3]) -> f64 {
        let [along_x, along_y, along_z] = &self.windows;
        let node = |axis: usize, n: usize| {
            let (index, sign) = fold(self.windows[axis].first + n as isize, self.centring, signs[axis]);
            (index, sign * self.windows[axis].weights[n])
        };
        let columns = fold_all(&(along_x.first..along_x.first + along_x.nodes as isize), self.centring);
        let mut sums = [0.0; MAX_NODES];
        for column in (0..columns.len()).step_by(F64::<S>::LANES) {
            let mut sum = F64::splat(simd, 0.0);
            for (j, y_weight) in (0..along_y.nodes).map(|n| node(1, n)) {
                let mut pillar = F64::splat(simd, 0.0);
                for (k, z_weight) in (0..along_z.nodes).map(|n| node(2, n)) {
                    let row = &field[self.shape.index([columns.start + column, j, k])..];
                    pillar = F64::load_partial(simd, row).mul_add(F64::splat(simd, z_weight), pillar);
                }
                sum = pillar.mul_add(F64::splat(simd, y_weight), sum);
            }
            sum.store(&mut sums[column..]);
        }
        let mut value = 0.0;
        for (i, x_weight) in (0..along_x.nodes).map(|n| node(0, n)) {
            value = sums[i - columns.start].mul_add(x_weight, value);
        }
        value
    }
}
