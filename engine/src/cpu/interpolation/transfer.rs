//! Restriction and prolongation.

use std::ops::Range;

use gridgraft_kernels::interpolation::{Stencil, Transfer};
use gridgraft_kernels::scheme::{Discretisation, MAX_GHOST_WIDTH};
use gridgraft_simd::{F64, Isa, Simd, dispatch};

use super::Source;
use super::columns::Columns;
use crate::grid::Segment;

/// The fine points along x and y in a tile. A tile's scratch fits the first-level cache.
const TILE: usize = 32;

/// The most source points that a tile reads along x or y.
const NODES: usize = TILE + 2 * MAX_GHOST_WIDTH - 2;

/// The most lanes in a vector.
const MAX_LANES: usize = 8;

/// A row of scratch, with room for the last vector to overhang.
type Row = [f64; NODES + MAX_LANES];

/// A tile of one plane of targets, part of the way there.
#[repr(align(64))]
struct Scratch {
    after_z: [Row; NODES],
    after_y: [Row; TILE],
}

/// Where the results go.
#[derive(Debug)]
pub struct Target<'a> {
    /// The target `[i, j, k]` of the region is stored at `i + j * strides[0] + k * strides[1]`.
    pub values: &'a mut [f64],
    /// How far apart its rows and its planes are stored.
    pub strides: [usize; 2],
}

/// A restriction or prolongation of a segment.
#[derive(Clone, Copy, Debug)]
pub struct TransferPlan {
    pub transfer: Transfer,
    pub discretisation: Discretisation,
    pub segment: Segment,
}

impl TransferPlan {
    /// Interpolates one field.
    pub fn apply(&self, isa: Isa, source: Source, target: Target) {
        match self.discretisation.ghost_width {
            2 => dispatch!(isa, |simd| self.tiles::<_, 4>(simd, source, target)),
            3 => dispatch!(isa, |simd| self.tiles::<_, 6>(simd, source, target)),
            4 => dispatch!(isa, |simd| self.tiles::<_, 8>(simd, source, target)),
            _ => dispatch!(isa, |simd| self.tiles::<_, 10>(simd, source, target)),
        }
    }

    #[inline(always)]
    fn fine(&self, axis: usize, target: usize) -> isize {
        self.segment.from[axis] + (target * self.transfer.step()) as isize
    }

    #[inline(always)]
    fn stencil(&self, axis: usize, target: usize) -> Stencil {
        self.transfer.stencil(
            self.discretisation.ghost_width,
            self.discretisation.centring,
            self.fine(axis, target),
        )
    }

    #[inline(always)]
    fn nodes(&self, axis: usize, targets: &Range<usize>) -> Range<isize> {
        self.transfer.nodes(
            self.discretisation.ghost_width,
            self.discretisation.centring,
            self.fine(axis, targets.start),
            targets.len(),
        )
    }

    /// `N` is the number of points in a full stencil.
    #[inline(always)]
    fn tiles<S: Simd, const N: usize>(self, simd: S, source: Source, target: Target) {
        let Scratch { after_z, after_y } = &mut Scratch { after_z: [[0.0; _]; _], after_y: [[0.0; _]; _] };
        let ([nx, ny, nz], side) = (self.segment.size, TILE / self.transfer.step());
        for k in 0..nz {
            let Stencil { first, weights } = self.stencil(2, k);
            for j in (0..ny).step_by(side) {
                for i in (0..nx).step_by(side) {
                    let (xs, ys) = (i..nx.min(i + side), j..ny.min(j + side));
                    let (x_nodes, y_nodes) = (self.nodes(0, &xs), self.nodes(1, &ys));
                    let columns = self.discretisation.centring.stored(&x_nodes);
                    if weights.len() == N {
                        let planes = Columns::<S, N>::new(
                            simd,
                            source,
                            self.discretisation.centring,
                            first,
                            &weights[..N],
                        );
                        self.along_z(simd, source, planes, &columns, &y_nodes, after_z);
                    } else {
                        let planes = Columns::<S, 1>::new(
                            simd,
                            source,
                            self.discretisation.centring,
                            first,
                            &weights[..1],
                        );
                        self.along_z(simd, source, planes, &columns, &y_nodes, after_z);
                    }
                    let rows = &mut after_y[..ys.len()];
                    self.along_y(
                        self.taps::<S, N>(simd, 1, &ys, y_nodes.start),
                        after_z,
                        columns.len(),
                        rows,
                    );
                    if x_nodes.start < 0 {
                        self.unfold(rows, &x_nodes, columns.start, source.signs[0]);
                    }
                    let corner = i + j * target.strides[0] + k * target.strides[1];
                    let tile = Target { values: &mut target.values[corner..], ..target };
                    self.along_x(self.taps::<S, N>(simd, 0, &xs, x_nodes.start), rows, xs.len(), tile);
                }
            }
        }
    }

    /// The stencils of the first two `targets`, counted from the node `start`. The others repeat them.
    #[inline(always)]
    fn taps<S: Simd, const N: usize>(
        &self,
        simd: S,
        axis: usize,
        targets: &Range<usize>,
        start: isize,
    ) -> [Taps<S, N>; 2] {
        let second = (targets.start + 1).min(targets.end - 1);
        [
            Taps::new(simd, self.stencil(axis, targets.start), start),
            Taps::new(simd, self.stencil(axis, second), start),
        ]
    }

    /// Interpolates the `columns` of the rows `lines`.
    #[inline(always)]
    fn along_z<S: Simd, const N: usize>(
        &self,
        simd: S,
        source: Source,
        planes: Columns<S, N>,
        columns: &Range<usize>,
        lines: &Range<isize>,
        rows: &mut [Row],
    ) {
        let vectors = columns.len().min(NODES).div_ceil(F64::<S>::LANES);
        for (row, line) in rows.iter_mut().zip(lines.clone()) {
            let (j, sign) = self.discretisation.centring.locate(line, source.signs[1]);
            let (start, sign) = (source.shape.index([columns.start, j, 0]), F64::splat(simd, sign));
            for vector in 0..vectors {
                let column = vector * F64::<S>::LANES;
                (planes.sum(start + column) * sign).store(&mut row[column..]);
                // The rows are too short for the hardware to see the next planes coming.
                for plane in [1, self.transfer.step()] {
                    planes.prefetch(start + column + plane * source.shape.strides()[2]);
                }
            }
        }
    }

    /// Interpolates the first `width` columns of `lines`.
    #[inline(always)]
    fn along_y<S: Simd, const N: usize>(
        &self,
        taps: [Taps<S, N>; 2],
        lines: &[Row],
        width: usize,
        rows: &mut [Row],
    ) {
        let vectors = width.min(NODES).div_ceil(F64::<S>::LANES);
        // Two targets on, a stencil has moved by one coarse or four fine points.
        let advance = self.transfer.step().pow(2);
        for (parity, taps) in taps.iter().enumerate() {
            for n in 0..(rows.len() - parity).div_ceil(2) {
                let (lines, row) = (&lines[taps.first + n * advance..][..N], &mut rows[2 * n + parity]);
                for vector in 0..vectors {
                    let column = vector * F64::<S>::LANES;
                    taps.sum(|node| &lines[node][column..]).store(&mut row[column..]);
                }
            }
        }
    }

    /// Turns rows of stored points, from the point `start` on, into rows of `nodes`.
    #[inline(always)]
    fn unfold(&self, rows: &mut [Row], nodes: &Range<isize>, start: usize, sign: f64) {
        for row in rows {
            let stored = *row;
            for (value, node) in row.iter_mut().zip(nodes.clone()) {
                let (i, sign) = self.discretisation.centring.locate(node, sign);
                *value = sign * stored[i - start];
            }
        }
    }

    /// Interpolates each of `rows` to `width` targets, and stores them.
    #[inline(always)]
    fn along_x<S: Simd, const N: usize>(
        &self,
        [even, odd]: [Taps<S, N>; 2],
        rows: &[Row],
        width: usize,
        tile: Target,
    ) {
        let lanes = F64::<S>::LANES;
        let mut sums = [0.0; 2 * MAX_LANES];
        match self.transfer {
            // The even and the odd targets are each a convolution. They are then interleaved.
            Transfer::Prolong => {
                for column in (0..width).step_by(2 * lanes) {
                    for (j, row) in rows.iter().enumerate() {
                        let pair = [even.convolve(row, column / 2), odd.convolve(row, column / 2)];
                        for n in 0..2 * lanes {
                            sums[n] = pair[n % 2].lanes()[n / 2];
                        }
                        let targets = &mut tile.values[j * tile.strides[0] + column..][..width - column];
                        store_some(&sums[..lanes], targets);
                        store_some(&sums[lanes..2 * lanes], targets.get_mut(lanes..).unwrap_or_default());
                    }
                }
            }
            // The targets are every other sum of one convolution.
            Transfer::Restrict => {
                for column in (0..width).step_by(lanes) {
                    for (j, row) in rows.iter().enumerate() {
                        let pair = [even.convolve(row, 2 * column), even.convolve(row, 2 * column + lanes)];
                        for n in 0..lanes {
                            sums[n] = pair[2 * n / lanes].lanes()[2 * n % lanes];
                        }
                        store_some(
                            &sums[..lanes],
                            &mut tile.values[j * tile.strides[0] + column..][..width - column],
                        );
                    }
                }
            }
        }
    }
}

/// A stencil over scratch, with its weights in every lane.
struct Taps<S: Simd, const N: usize> {
    first: usize,
    /// Whether the target lies on the first node, which it then takes.
    on_node: bool,
    weights: [F64<S>; N],
}

impl<S: Simd, const N: usize> Taps<S, N> {
    /// `start` is the node at which the scratch begins.
    #[inline(always)]
    fn new(simd: S, stencil: Stencil, start: isize) -> Self {
        let (on_node, mut weights) = (stencil.weights.len() != N, [F64::splat(simd, 0.0); N]);
        if !on_node {
            for n in 0..N {
                weights[n] = F64::splat(simd, stencil.weights[n]);
            }
        }
        Self { first: (stencil.first - start) as usize, on_node, weights }
    }

    /// The weighted sum of the vectors that start each of the `nodes`.
    #[inline(always)]
    fn sum<'a>(&self, nodes: impl Fn(usize) -> &'a [f64]) -> F64<S> {
        let simd = self.weights[0].simd();
        let mut sum = F64::load(simd, nodes(0));
        if !self.on_node {
            sum = sum * self.weights[0];
            for n in 1..N {
                sum = F64::load(simd, nodes(n)).mul_add(self.weights[n], sum);
            }
        }
        sum
    }

    /// The sums along `row`, with the stencil moved on by `shift` points, by one more, and so on.
    #[inline(always)]
    fn convolve(&self, row: &Row, shift: usize) -> F64<S> {
        let nodes = &row[self.first + shift..][..N - 1 + F64::<S>::LANES];
        self.sum(|node| &nodes[node..])
    }
}

/// Stores as many of `values` as fit. A masked store would be slower on AMD's cores.
#[inline(always)]
fn store_some(values: &[f64], targets: &mut [f64]) {
    if let Some(targets) = targets.get_mut(..values.len()) {
        return targets.copy_from_slice(values);
    }
    for n in 0..values.len() {
        let Some(target) = targets.get_mut(n) else { return };
        *target = values[n];
    }
}
