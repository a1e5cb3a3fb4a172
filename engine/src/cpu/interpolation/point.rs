//! Interpolation to one point.

use gridgraft_kernels::interpolation::{MAX_NODES, Window};
use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, ensure};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::pillars::Pillars;
use super::{Source, check_nodes, fold, fold_all};
use crate::grid::{Grid, Shape};

/// The nodes on an axis at the default order, for which the loops are unrolled.
const USUAL_NODES: usize = 6;

/// The nodes and weights of one point in a block, which serve every field on that block.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    shape: Shape,
    centring: Centring,
    windows: [Window; 3],
}

impl Point {
    /// The point at the coordinates `at`, with `nodes` nodes an axis, by the rule of [`Window::around`].
    #[inline(always)]
    pub fn new(grid: &Grid, centring: Centring, at: [f64; 3], nodes: usize) -> Result<Self> {
        ensure!((1..=MAX_NODES).contains(&nodes), "the order is {nodes}, but must be from 1 to {MAX_NODES}");
        let point = match nodes {
            USUAL_NODES => Self::around(grid, centring, at, USUAL_NODES),
            _ => Self::around(grid, centring, at, nodes),
        };
        let mirrored = [grid.mirrored(0), grid.mirrored(1), grid.mirrored(2)];
        point.check(mirrored).map_err(|error| error.about(format_args!("the order is {nodes}")))?;
        Ok(point)
    }

    #[inline(always)]
    fn around(grid: &Grid, centring: Centring, at: [f64; 3], nodes: usize) -> Self {
        let mut windows = [Window { first: 0, nodes, weights: [0.0; MAX_NODES] }; 3];
        for axis in 0..3 {
            let position = (at[axis] - grid.origin[axis]) / grid.spacing[axis];
            let mirror = grid.mirrored(axis).then_some(centring);
            windows[axis] = Window::around(position, nodes, grid.shape.extents()[axis], mirror);
        }
        Self { shape: grid.shape, centring, windows }
    }

    /// A point with the given windows. They may reach below index 0 on the `mirrored` axes.
    #[inline]
    pub fn with_windows(
        shape: Shape,
        centring: Centring,
        mirrored: [bool; 3],
        windows: [Window; 3],
    ) -> Result<Self> {
        let point = Self { shape, centring, windows };
        point.check(mirrored)?;
        Ok(point)
    }

    #[inline(always)]
    fn check(&self, mirrored: [bool; 3]) -> Result {
        for (axis, window) in self.windows.iter().enumerate() {
            check_nodes(window.indices(), self.shape, axis, mirrored[axis].then_some(self.centring))?;
        }
        Ok(())
    }

    /// The windows along x, y and z.
    pub fn windows(&self) -> &[Window; 3] {
        &self.windows
    }

    /// The value there of a field with the given signs under the mirrors.
    #[inline]
    pub fn value(&self, isa: Isa, field: &[f64], signs: [f64; 3]) -> f64 {
        let source = Source { values: field, shape: self.shape, signs };
        dispatch!(isa, |simd| match [self.windows[0].nodes, self.windows[1].nodes, self.windows[2].nodes] {
            [USUAL_NODES, USUAL_NODES, USUAL_NODES] =>
                self.sum::<_, USUAL_NODES>(simd, [USUAL_NODES; 3], source),
            nodes => self.sum::<_, MAX_NODES>(simd, nodes, source),
        })
    }

    #[inline(always)]
    fn sum<S: Simd, const N: usize>(&self, simd: S, nodes: [usize; 3], source: Source) -> f64 {
        let [along_x, along_y, along_z] = &self.windows;
        let pillars =
            Pillars::<S, N>::new(simd, source, self.centring, along_z.first, &along_z.weights[..nodes[2]]);
        let (columns, stride) = (fold_all(&along_x.indices(), self.centring), self.shape.strides()[1]);
        let mut sums = [0.0; MAX_NODES];
        for vector in 0..columns.len().div_ceil(F64::<S>::LANES) {
            let (column, mut sum) = (vector * F64::<S>::LANES, F64::splat(simd, 0.0));
            for n in 0..nodes[1] {
                let (j, sign) = fold(along_y.first + n as isize, self.centring, source.signs[1]);
                let weight = F64::splat(simd, sign * along_y.weights[n]);
                sum = pillars.sum(j * stride + columns.start + column).mul_add(weight, sum);
            }
            sum.store(&mut sums[column..]);
        }
        let mut value = 0.0;
        for n in 0..nodes[0] {
            let (i, sign) = fold(along_x.first + n as isize, self.centring, source.signs[0]);
            value = sums[i - columns.start].mul_add(sign * along_x.weights[n], value);
        }
        value
    }
}
