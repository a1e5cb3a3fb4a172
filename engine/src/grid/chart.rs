//! Where a block lies: its coordinates, its mirrors and its outer faces.

use std::array;
use std::ops::Range;

use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, ensure, error, settings};
use gridgraft_simd::dispatch;

use super::{Segment, Shape};

/// A block with uniform, increasing coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Chart {
    /// Its extents.
    pub shape: Shape,
    /// The coordinates of its first point.
    pub origin: [f64; 3],
    /// The distance between its points.
    pub spacing: [f64; 3],
    /// Whether the domain that it belongs to is mirrored in x = 0, y = 0 and z = 0.
    pub mirrors: [bool; 3],
}

impl Chart {
    /// Checks an origin and a spacing.
    #[inline]
    pub fn new(shape: Shape, origin: [f64; 3], spacing: [f64; 3], mirrors: [bool; 3]) -> Result<Self> {
        ensure!(origin.iter().all(|x| x.is_finite()), "the first point is {origin:?}, but must be finite");
        let is_spacing = |&h: &f64| h.is_normal() && h > 0.0;
        ensure!(spacing.iter().all(is_spacing), "the spacings are {spacing:?}, but must be positive");
        Ok(Self { shape, origin, spacing, mirrors })
    }

    /// Checks the coordinates of every point. The spacing is that of the first two along each axis.
    #[inline]
    pub fn with_axes(shape: Shape, axes: [&[f64]; 3], mirrors: [bool; 3]) -> Result<Self> {
        let (isa, mut chart) =
            (settings()?.isa, Self { shape, origin: [0.0; 3], spacing: [0.0; 3], mirrors });
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            let all @ &[first, second, ..] = axes[axis] else {
                return Err(error!(
                    "ex is {:?}, but {name} needs two points to have a spacing",
                    shape.extents()
                ));
            };
            let spacing = second - first;
            ensure!(
                spacing.is_normal() && spacing > 0.0,
                "{name} starts {first}, {second}, but must increase"
            );
            // Rounding is allowed for, in single precision too unless that would hide a stretch.
            let largest = first.abs() + all.len() as f64 * spacing;
            let slack = (2.4e-7 * largest).min(1e-4 * spacing).max(8.0 * f64::EPSILON * largest);
            let fits = |(low, high): (&f64, &f64)| (high - low - spacing).abs() <= slack;
            let steps = || all.iter().zip(&all[1..]);
            if !dispatch!(isa, |_simd| steps().fold(true, |so_far, step| so_far & fits(step))) {
                let n = steps().position(|step| !fits(step)).unwrap_or(0);
                let (low, high) = (all[n], all[n + 1]);
                return Err(error!(
                    "{name}[{n}] is {low} and the next is {high}, but {name} must rise by {spacing} throughout"
                ));
            }
            (chart.origin[axis], chart.spacing[axis]) = (first, spacing);
        }
        Ok(chart)
    }

    /// The part of it that has this corner and this shape.
    pub fn crop(&self, corner: [usize; 3], shape: Shape) -> Self {
        let origin = array::from_fn(|axis| self.coordinate(axis, corner[axis]));
        Self {
            shape,
            origin,
            mirrors: array::from_fn(|axis| self.mirrors[axis] && corner[axis] == 0),
            ..*self
        }
    }

    /// The coordinate of the point `index` along `axis`.
    #[inline]
    pub fn coordinate(&self, axis: usize, index: usize) -> f64 {
        // An index fits an `i32`, which converts in one instruction.
        self.origin[axis] + f64::from(index as i32) * self.spacing[axis]
    }

    /// Whether the block touches a mirror at the low end of `axis`.
    #[inline]
    pub fn mirrored(&self, axis: usize) -> bool {
        self.mirrors[axis] && self.origin[axis].abs() < self.spacing[axis]
    }

    /// How many mirror images a stencil may use below the first point of `axis`.
    #[inline]
    pub fn images(&self, axis: usize, centring: Centring) -> usize {
        if self.mirrored(axis) { centring.images(self.shape.extents()[axis]) } else { 0 }
    }

    /// The faces that lie on the outside of the box `[xmin, ymin, zmin, xmax, ymax, zmax]`.
    /// A mirror plane is not on the outside.
    pub fn faces_on(&self, bounds: [f64; 6]) -> Faces {
        let near = |axis: usize, index, bound: f64| {
            (self.coordinate(axis, index) - bound).abs() < self.spacing[axis]
        };
        let on_mirror = |axis: usize| self.mirrors[axis] && bounds[axis].abs() < 0.5 * self.spacing[axis];
        Faces {
            low: array::from_fn(|axis| near(axis, 0, bounds[axis]) && !on_mirror(axis)),
            high: array::from_fn(|axis| near(axis, self.shape.extents()[axis] - 1, bounds[axis + 3])),
        }
    }
}

/// Some of the six outermost layers of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faces {
    /// Whether the first layer along each axis is one.
    pub low: [bool; 3],
    /// Whether the last layer along each axis is one.
    pub high: [bool; 3],
}

impl Faces {
    /// Whether the layer `index` along `axis` is one of them.
    #[inline]
    pub fn has_layer(&self, shape: Shape, axis: usize, index: usize) -> bool {
        (self.low[axis] && index == 0) || (self.high[axis] && index + 1 == shape.extents()[axis])
    }

    /// Which of the `len` points from `start` on, along x, lie on one of them. A stretch may be empty.
    #[inline]
    pub fn stretches(&self, shape: Shape, [i, j, k]: [usize; 3], len: usize) -> [Range<usize>; 2] {
        if self.has_layer(shape, 1, j) || self.has_layer(shape, 2, k) {
            return [0..len, 0..0];
        }
        let on_face = |offset: usize| usize::from(self.has_layer(shape, 0, i + offset));
        [0..on_face(0), (len - on_face(len - 1)).max(1)..len]
    }

    /// The same points, one by one.
    #[inline]
    pub fn within(
        &self,
        shape: Shape,
        start: [usize; 3],
        len: usize,
    ) -> impl Iterator<Item = usize> + Clone + use<> {
        let [first, second] = self.stretches(shape, start, len);
        first.chain(second)
    }

    /// Each of them, as a box.
    #[inline]
    pub fn layers(self, shape: Shape) -> impl Iterator<Item = Segment> {
        (0..6).filter(move |&face| [self.low, self.high][face % 2][face / 2]).map(move |face| {
            let (axis, mut corner, mut size) = (face / 2, [0; 3], shape.extents());
            (corner[axis], size[axis]) = (face % 2 * (size[axis] - 1), 1);
            Segment::at(corner, size)
        })
    }

    /// The x indices of the points of row `(j, k)` that lie on one of them.
    #[inline]
    pub fn in_row(&self, shape: Shape, j: usize, k: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        self.within(shape, [0, j, k], shape.extents()[0])
    }
}
