//! Restriction and prolongation.

use std::ops::Range;

use gridgraft_kernels::interpolation::{Stencil, Transfer};
use gridgraft_kernels::scheme::{Centring, MAX_GHOST_WIDTH, Scheme};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::{Source, check_nodes, fold, fold_all};
use crate::grid::Shape;
use crate::runtime::Result;

/// The fine points along x and y in a tile. A tile's scratch fits the first-level cache.
const TILE: usize = 32;

/// The most source points that a tile reads along x or y.
const NODES: usize = TILE + 2 * MAX_GHOST_WIDTH - 2;

/// A row of scratch, with room for the last vector to overhang.
type Row = [f64; NODES + 8];

/// The targets of a transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The fine index of the first along each axis, as [`Transfer`] counts it.
    pub first: [isize; 3],
    /// How many there are along each axis.
    pub count: [usize; 3],
}

/// Where the results go.
#[derive(Debug)]
pub struct Target<'a> {
    /// The target `[i, j, k]` of the region is stored at `i + j * strides[0] + k * strides[1]`.
    pub values: &'a mut [f64],
    /// How far apart its rows and its planes are stored.
    pub strides: [usize; 2],
}

/// A restriction or prolongation of a region, checked against the shape of its source.
#[derive(Clone, Copy, Debug)]
pub struct TransferPlan {
    transfer: Transfer,
    ghost_width: usize,
    centring: Centring,
    region: Region,
}

impl TransferPlan {
    /// Refuses a region that needs more than the points of `source` and their mirror images.
    #[inline]
    pub fn new(transfer: Transfer, scheme: Scheme, source: Shape, region: Region) -> Result<Self> {
        let this = Self { transfer, ghost_width: scheme.ghost_width, centring: scheme.centring, region };
        if !region.count.contains(&0) {
            for axis in 0..3 {
                check_nodes(this.nodes(axis, &(0..region.count[axis])), source, axis, Some(scheme.centring))?;
            }
        }
        Ok(this)
    }

    /// Interpolates one field, of the shape that was checked.
    pub fn apply(&self, isa: Isa, source: Source, target: Target) {
        match self.ghost_width {
            2 => dispatch!(isa, |simd| self.tiles::<_, 4>(simd, source, target)),
            3 => dispatch!(isa, |simd| self.tiles::<_, 6>(simd, source, target)),
            4 => dispatch!(isa, |simd| self.tiles::<_, 8>(simd, source, target)),
            _ => dispatch!(isa, |simd| self.tiles::<_, 10>(simd, source, target)),
        }
    }

    #[inline(always)]
    fn fine(&self, axis: usize, target: usize) -> isize {
        self.region.first[axis] + (target * self.transfer.step()) as isize
    }

    #[inline(always)]
    fn stencil(&self, axis: usize, target: usize) -> Stencil {
        self.transfer.stencil(self.ghost_width, self.centring, self.fine(axis, target))
    }

    #[inline(always)]
    fn nodes(&self, axis: usize, targets: &Range<usize>) -> Range<isize> {
        self.transfer.nodes(self.ghost_width, self.centring, self.fine(axis, targets.start), targets.len())
    }

    /// `N` is the number of points in a full stencil.
    #[inline(always)]
    fn tiles<S: Simd, const N: usize>(&self, simd: S, source: Source, target: Target) {
        let mut plane: [Row; NODES] = [[0.0; _]; _];
        let mut rows: [Row; TILE] = [[0.0; _]; _];
        let ([nx, ny, nz], side) = (self.region.count, TILE / self.transfer.step());
        for k in 0..nz {
            for j in (0..ny).step_by(side) {
                for i in (0..nx).step_by(side) {
                    let (xs, ys) = (i..nx.min(i + side), j..ny.min(j + side));
                    let (x_nodes, y_nodes) = (self.nodes(0, &xs), self.nodes(1, &ys));
                    let (columns, lines) = (fold_all(&x_nodes, self.centring), y_nodes.clone());
                    let along_z = self.stencil(2, k);
                    if along_z.weights.len() == N {
                        self.sum_planes::<S, N>(simd, source, along_z, &columns, lines, &mut plane);
                    } else {
                        self.sum_planes::<S, 1>(simd, source, along_z, &columns, lines, &mut plane);
                    }
                    let rows = &mut rows[..ys.len()];
                    for (row, j) in rows.iter_mut().zip(ys) {
                        let Stencil { first, weights } = self.stencil(1, j);
                        let lines = &plane[(first - y_nodes.start) as usize..];
                        if weights.len() == N {
                            sum_rows::<S, N>(simd, weights, lines, columns.len(), row);
                        } else {
                            *row = lines[0];
                        }
                    }
                    if x_nodes.start < 0 {
                        self.unfold(rows, &x_nodes, columns.start, source.signs[0]);
                    }
                    let corner = i + j * target.strides[0] + k * target.strides[1];
                    let tile = Target { values: &mut target.values[corner..], ..target };
                    self.sum_columns::<S, N>(simd, rows, x_nodes.start, xs, tile);
                }
            }
        }
    }

    /// Interpolates the `columns` of the rows `lines` along z.
    #[inline(always)]
    fn sum_planes<S: Simd, const N: usize>(
        &self,
        simd: S,
        source: Source,
        stencil: Stencil,
        columns: &Range<usize>,
        lines: Range<isize>,
        sums: &mut [Row],
    ) {
        let [_, row_stride, plane_stride] = source.shape.strides();
        let (mut planes, mut weights) = ([&source.values[..plane_stride]; N], [F64::splat(simd, 0.0); N]);
        for n in 0..N {
            let (k, sign) = fold(stencil.first + n as isize, self.centring, source.signs[2]);
            planes[n] = &source.values[k * plane_stride..][..plane_stride];
            weights[n] = F64::splat(simd, sign * stencil.weights[n]);
        }
        for (row, line) in sums.iter_mut().zip(lines) {
            let (j, sign) = fold(line, self.centring, source.signs[1]);
            for column in (0..columns.len()).step_by(F64::<S>::LANES) {
                let at = j * row_stride + columns.start + column;
                let mut sum = F64::load_partial(simd, &planes[0][at..]) * weights[0];
                for n in 1..N {
                    sum = F64::load_partial(simd, &planes[n][at..]).mul_add(weights[n], sum);
                }
                (sum * F64::splat(simd, sign)).store(&mut row[column..]);
            }
        }
    }

    /// Turns rows of stored points, from the point `start` on, into rows of `nodes`.
    #[inline(always)]
    fn unfold(&self, rows: &mut [Row], nodes: &Range<isize>, start: usize, sign: f64) {
        for row in rows {
            let stored = *row;
            for (value, node) in row.iter_mut().zip(nodes.clone()) {
                let (i, sign) = fold(node, self.centring, sign);
                *value = sign * stored[i - start];
            }
        }
    }

    /// Interpolates rows that begin at the node `start` along x, and stores the targets `xs`.
    ///
    /// Targets that share their weights are one convolution: every other one of a prolongation, and
    /// all of a restriction, which then keeps every other sum.
    #[inline(always)]
    fn sum_columns<S: Simd, const N: usize>(
        &self,
        simd: S,
        rows: &[Row],
        start: isize,
        xs: Range<usize>,
        tile: Target,
    ) {
        let (step, phases) = (self.transfer.step(), 2 / self.transfer.step());
        for phase in 0..phases.min(xs.len()) {
            let Stencil { first, weights } = self.stencil(0, xs.start + phase);
            let count = (xs.len() - phase).div_ceil(phases);
            let mut sums = [0.0; TILE];
            for (j, row) in rows.iter().enumerate() {
                let mut row = &row[(first - start) as usize..];
                if weights.len() == N {
                    for column in (0..(count - 1) * step + 1).step_by(F64::<S>::LANES) {
                        let nodes = &row[column..][..N - 1 + F64::<S>::LANES];
                        let mut sum = F64::load(simd, nodes) * F64::splat(simd, weights[0]);
                        for n in 1..N {
                            sum = F64::load(simd, &nodes[n..]).mul_add(F64::splat(simd, weights[n]), sum);
                        }
                        sum.store(&mut sums[column..]);
                    }
                    row = &sums;
                }
                let targets = &mut tile.values[j * tile.strides[0]..][phase..xs.len()];
                for n in 0..count {
                    targets[n * phases] = row[n * step];
                }
            }
        }
    }
}

/// Interpolates the first `width` columns of the first `N` of `lines` along y.
#[inline(always)]
fn sum_rows<S: Simd, const N: usize>(simd: S, weights: &[f64], lines: &[Row], width: usize, sums: &mut Row) {
    let lines = &lines[..N];
    for column in (0..width).step_by(F64::<S>::LANES) {
        let mut sum = F64::load(simd, &lines[0][column..]) * F64::splat(simd, weights[0]);
        for n in 1..N {
            sum = F64::load(simd, &lines[n][column..]).mul_add(F64::splat(simd, weights[n]), sum);
        }
        sum.store(&mut sums[column..]);
    }
}
