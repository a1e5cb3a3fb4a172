//! A padded copy of part of a block.
//!
//! Below the block it holds mirror images, and above it zeros unless there is a mirror too. So a stencil can load all
//! of its taps at any point, and strides are constants that do not alias in the cache, whatever the block's shape.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use gridgraft_kernels::scheme::Discretisation;
use gridgraft_kernels::stencil::{TAPS, span};
use gridgraft_simd::steps::{RUN, RUNS, lanes};
use gridgraft_simd::{F64, Simd, prefetch};

use crate::grid::Shape;

/// The most points of a tile along x.
pub const LENGTH: usize = RUNS * RUN;
/// The most points of a tile along y.
pub const BAND: usize = 16;
/// The most room that a field takes within a row, with a run of padding at both ends.
pub const FIELD: usize = LENGTH + 2 * RUN;
/// The most fields in a plane. A system with more takes several planes.
pub const PLANE_FIELDS: usize = 32;
/// The distance from one row to the next: an odd number of cache lines.
pub const ROW: usize = PLANE_FIELDS * FIELD + RUN;

/// One z plane of a tile. The fields of a row lie together, as the stencil loops go through them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Plane(pub [f64; (BAND + TAPS) * ROW]);

impl Plane {
    /// Where the tile's row `j` of a field starts, if fields lie `pitch` apart.
    #[inline(always)]
    pub fn at(j: usize, field: usize, pitch: usize) -> usize {
        assert!(j < BAND && pitch <= FIELD);
        (j + TAPS / 2) * ROW + field % PLANE_FIELDS * pitch + RUN
    }
}

/// The points of a block that a tile covers, and the fields that it is filled from.
pub struct Tile<'a> {
    pub shape: Shape,
    pub discretisation: Discretisation,
    /// Whether each axis ends at a mirror.
    pub mirrored_above: [bool; 3],
    pub x: Range<usize>,
    pub y: Range<usize>,
    pub fields: &'a [&'a [f64]],
    pub signs: &'a [[f64; 3]],
}

impl Tile<'_> {
    /// The depth of the padding.
    pub fn halo(&self) -> usize {
        span(self.discretisation.ghost_width)
    }

    /// How much of the padding is read beside these `points` of an axis. A stencil that reaches past the ghost width
    /// leans inwards from an edge, and so stays within a long tile.
    fn margin(&self, points: &Range<usize>) -> usize {
        if points.len() < 2 * RUN { self.halo() } else { self.discretisation.ghost_width }
    }

    /// The rows of `plane` that are read for the points in the layers `z`. They and `plane`
    /// count from the padding's start.
    pub fn rows(&self, plane: usize, z: &Range<usize>) -> Range<usize> {
        let (halo, radius) = (self.halo(), self.discretisation.ghost_width - 1);
        let distance = (z.start + halo).saturating_sub(plane).max((plane + 1).saturating_sub(z.end + halo));
        let margin = match distance {
            _ if !self.has_weight(plane) => return 0..0,
            0 => self.margin(&self.y),
            _ if distance <= radius => radius,
            _ => 0,
        };
        halo - margin..halo + self.y.len() + margin
    }

    /// Whether a stencil can weigh `plane`, which counts from the padding's start.
    pub fn has_weight(&self, plane: usize) -> bool {
        self.mirrored_above[2] || plane < self.halo() + self.shape.extents()[2]
    }

    /// The distance from one field to the next. Any gap would be fetched along with them.
    pub fn pitch(&self) -> usize {
        (self.x.len() + 2 * self.margin(&self.x)).next_multiple_of(RUN)
    }

    /// The block's index that stands at `index` along `axis`, which is counted from the padding's start.
    fn source(&self, axis: usize, index: usize) -> Option<usize> {
        let extent = self.shape.extents()[axis];
        let node = index as isize - self.halo() as isize;
        let (source, _) = self.discretisation.centring.reflect(node, extent);
        let exists = node < extent as isize || self.mirrored_above[axis];
        (exists && (0..extent as isize).contains(&source)).then_some(source as usize)
    }

    /// Whether `index` along `axis`, which is counted from the padding's start, lies outside the block.
    fn is_image(&self, axis: usize, index: usize) -> bool {
        !(self.halo()..self.halo() + self.shape.extents()[axis]).contains(&index)
    }

    /// Writes the images beyond the block's end into `row`, which has the tile's first point at [`RUN`].
    fn mirror_row_end(&self, row: &mut [f64], sign: f64) {
        let place = |index: usize| RUN + index - self.x.start;
        for index in self.shape.extents()[0]..self.x.end + self.margin(&self.x) {
            if let Some(source) = self.source(0, index + self.halo()) {
                row[place(index)] = sign * row[place(source)];
            }
        }
    }

    /// The part of each field that `row` of `plane` is copied from. Both count from the padding's start.
    fn points(&self, row: usize, plane: usize) -> Range<usize> {
        let Some((j, k)) = self.source(1, self.y.start + row).zip(self.source(2, plane)) else { return 0..0 };
        let index = |i| self.shape.index([i, j, k]);
        let margin = self.margin(&self.x);
        index(self.x.start.saturating_sub(margin))..index(self.shape.extents()[0].min(self.x.end + margin))
    }

    /// Copies some rows of a plane of every field, with their padding.
    #[inline(always)]
    pub fn fill<S: Simd>(&self, simd: S, targets: &mut [Plane], rows: Range<usize>, plane: usize) {
        /// The fields that are copied together, row by row. The hardware cannot follow many more.
        const GROUP: usize = 8;
        let (halo, pitch, image) = (self.halo(), self.pitch(), self.discretisation.centring.image(1).min(1));
        let margin = self.margin(&self.x);
        let first = RUN - margin.min(self.x.start);
        for (group, fields) in self.fields.chunks(GROUP).enumerate() {
            let target = &mut targets[GROUP * group / PLANE_FIELDS];
            for row in rows.clone() {
                let points = self.points(row, plane);
                let is_image = [self.is_image(1, self.y.start + row), self.is_image(2, plane)];
                let len = points.len().min(FIELD - first);
                let next = points.start + self.shape.extents()[0];
                let targets =
                    &mut target.0[Plane::at(0, GROUP * group, pitch) - RUN + row * ROW - halo * ROW..];
                if len < RUN {
                    targets[RUN - margin..][..fields.len() * pitch].fill(0.0);
                }
                for (n, (field, signs)) in fields.iter().zip(&self.signs[GROUP * group..]).enumerate() {
                    for at in (0..FIELD).step_by(RUN).take_while(|&at| at <= len) {
                        prefetch::<2>(field.as_ptr().wrapping_add(next + at));
                    }
                    // The zeros may run on into the next field, which is filled later.
                    let target = &mut targets[n * pitch..][..FIELD + RUN];
                    let sign =
                        if is_image[0] { signs[1] } else { 1.0 } * if is_image[1] { signs[2] } else { 1.0 };
                    copy_row(simd, &mut target[first..], &field[points.start..points.start + len], sign);
                    target[first + len..][..RUN].fill(0.0);
                    for depth in (0..TAPS / 2).take_while(|&depth| self.x.start + depth < margin) {
                        target[first - 1 - depth] = signs[0] * target[first + image + depth];
                    }
                    if self.mirrored_above[0] {
                        self.mirror_row_end(target, signs[0]);
                    }
                }
            }
        }
    }
}

/// Copies a row of at most [`FIELD`] values, times `factor`. The last run overlaps the one before it.
#[inline(always)]
pub fn copy_row<S: Simd>(simd: S, target: &mut [f64], source: &[f64], factor: f64) {
    let target = &mut target[..source.len()];
    let Some(last) = source.len().checked_sub(RUN) else {
        return target.iter_mut().zip(source).for_each(|(target, value)| *target = factor * value);
    };
    for run in 0..FIELD / RUN {
        if RUN * (run + 1) >= source.len() {
            break;
        }
        copy_run(simd, &mut target[RUN * run..], &source[RUN * run..], factor);
    }
    copy_run(simd, &mut target[last..], &source[last..], factor);
}

#[inline(always)]
fn copy_run<S: Simd>(simd: S, target: &mut [f64], source: &[f64], factor: f64) {
    for lane in lanes::<S>() {
        (F64::splat(simd, factor) * F64::load(simd, &source[lane..])).store(&mut target[lane..]);
    }
}
