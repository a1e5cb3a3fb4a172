//! A padded copy of part of a block.
//!
//! Below the block it holds mirror images, and above it zeros. So a stencil can load all of its taps
//! at any point, and strides are constants that do not alias in the cache, whatever the block's shape.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use gridgraft_kernels::bssn::stencil::{overruns, span};
use gridgraft_kernels::scheme::{Centring, MAX_GHOST_WIDTH};
use gridgraft_simd::bssn::RUN;

use crate::grid::Shape;

/// The most points of a tile along x.
pub const SPAN: usize = 64;
/// The most points of a tile along y.
pub const BAND: usize = 16;
/// The distance between rows. A row has one run of padding at each end.
pub const PITCH: usize = SPAN + 2 * RUN;

/// One field on one z plane of a tile. It has an odd number of cache lines.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Plane(pub [f64; (BAND + 2 * MAX_GHOST_WIDTH) * PITCH + RUN]);

impl Plane {
    /// Where the tile's point `(i, j)` is stored. The clamps tell the compiler that every tap is in bounds.
    #[inline(always)]
    pub fn at(i: usize, j: usize) -> usize {
        (j.min(BAND - 1) + MAX_GHOST_WIDTH) * PITCH + RUN + i.min(SPAN - 1)
    }
}

/// The points of a block that a tile covers, and how to pad them.
#[derive(Clone, Debug)]
pub struct Tile {
    pub shape: Shape,
    pub centring: Centring,
    /// The ghost width.
    pub width: usize,
    pub x: Range<usize>,
    pub y: Range<usize>,
}

impl Tile {
    /// The block's index that stands at `index` along `axis`, and the sign it takes there.
    #[inline]
    fn source(&self, axis: usize, index: isize, parity: [f64; 3]) -> Option<(usize, f64)> {
        let source = match usize::try_from(index) {
            Ok(index) => (index, 1.0),
            Err(_) => (self.centring.image(index.unsigned_abs()), parity[axis]),
        };
        let extent = self.shape.extents()[axis];
        (source.0 < extent || (index > 0 && overruns(self.width, extent))).then_some(source)
    }

    /// Copies the plane `k` of `field`, which may lie outside the block, with its padding.
    #[inline(always)]
    pub fn fill(&self, plane: &mut Plane, field: &[f64], parity: [f64; 3], k: isize) {
        let (w, nx) = (span(self.width), self.shape.extents()[0]);
        let inside = self.x.start.saturating_sub(w)..nx.min(self.x.end + w);
        let images = w.saturating_sub(self.x.start);
        let first_row = Plane::at(0, 0) - w * PITCH - w;
        let rows = plane.0[first_row..].chunks_mut(PITCH).map(|row| &mut row[..self.x.len() + 2 * w]);
        let layer = self.source(2, k, parity);
        for (j, row) in (self.y.start as isize - w as isize..(self.y.end + w) as isize).zip(rows) {
            let found = self
                .source(1, j, parity)
                .zip(layer)
                .map(|((j, y), (k, z))| (self.shape.index([0, j, k]), y * z));
            let Some((start, sign)) = found.filter(|&(start, _)| start < field.len()) else {
                row.fill(0.0);
                continue;
            };
            let source = &field[start..];
            let (below, rest) = row.split_at_mut(images);
            let (middle, above) = rest.split_at_mut(inside.len());
            middle.copy_from_slice(&source[inside.clone()]);
            if sign != 1.0 {
                middle.iter_mut().for_each(|value| *value *= sign);
            }
            let outside = |i| {
                self.source(0, i, parity).and_then(|(i, x)| Some(sign * x * source.get(i)?)).unwrap_or(0.0)
            };
            (-(images as isize)..).zip(below).for_each(|(i, value)| *value = outside(i));
            (nx as isize..).zip(above).for_each(|(i, value)| *value = outside(i));
        }
    }
}
