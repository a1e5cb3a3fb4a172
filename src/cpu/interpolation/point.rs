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
    windows: [Window; 3],
    /// The stored points that the window along x stands for.
    columns: [usize; 2],
    /// Where each node is stored. Those along x count from the first of `columns`.
    offsets: [[u32; MAX_NODES]; 3],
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
        let (mut offsets, mut columns) = ([[0; MAX_NODES]; 3], 0..0);
        for (axis, window) in windows.iter().enumerate() {
            let nodes = window.first..window.first + window.nodes as isize;
            check_nodes(nodes.clone(), shape, axis, mirrored[axis].then_some(centring))?;
            let origin = if axis == 0 {
                columns = fold_all(&nodes, centring);
                columns.start
            } else {
                0
            };
            for (offset, node) in offsets[axis].iter_mut().zip(nodes) {
                *offset = ((fold(node, centring, 1.0).0 - origin) * shape.strides()[axis]) as u32;
            }
        }
        Ok(Self { windows, columns: [columns.start, columns.end], offsets })
    }

    /// The windows along x, y and z.
    pub fn windows(&self) -> &[Window; 3] {
        &self.windows
    }

    /// The value there of a field with the given signs under the mirrors.
    #[inline]
    pub fn value(&self, isa: Isa, field: &[f64], signs: [f64; 3]) -> f64 {
        dispatch!(isa, |simd| match [self.windows[0].nodes, self.windows[1].nodes, self.windows[2].nodes] {
            // The default order gets its loops unrolled.
            [6, 6, 6] => self.sum(simd, [6; 3], field, signs),
            nodes => self.sum(simd, nodes, field, signs),
        })
    }

    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, nodes: [usize; 3], field: &[f64], signs: [f64; 3]) -> f64 {
        let weight = |axis: usize, n: usize| {
            let Window { first, weights, .. } = &self.windows[axis];
            weights[n] * if first + (n as isize) < 0 { signs[axis] } else { 1.0 }
        };
        let ([start, end], [in_row, rows, planes]) = (self.columns, &self.offsets);
        let mut sums = [0.0; MAX_NODES];
        for column in (start..end).step_by(F64::<S>::LANES) {
            let mut sum = F64::splat(simd, 0.0);
            for j in 0..nodes[1] {
                let mut pillar = F64::splat(simd, 0.0);
                for k in 0..nodes[2] {
                    let row = &field[column + rows[j] as usize + planes[k] as usize..];
                    pillar = F64::load_partial(simd, row).mul_add(F64::splat(simd, weight(2, k)), pillar);
                }
                sum = pillar.mul_add(F64::splat(simd, weight(1, j)), sum);
            }
            sum.store(&mut sums[column - start..]);
        }
        let mut value = 0.0;
        for i in 0..nodes[0] {
            value = sums[in_row[i] as usize].mul_add(weight(0, i), value);
        }
        value
    }
}
