//! Where a block lies: its coordinates, its mirrors and its outer faces.

use std::array;
use std::ffi::c_int;
use std::ops::Range;

use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, ensure, error};

use super::Shape;

/// The planes in which the whole domain is mirrored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetry {
    /// None.
    Full,
    /// z = 0.
    Equatorial,
    /// x = 0, y = 0 and z = 0.
    Octant,
}

impl Symmetry {
    /// Checks the host's number.
    #[inline]
    pub fn new(code: c_int) -> Result<Self> {
        let known = [Self::Full, Self::Equatorial, Self::Octant].get(code as usize).copied();
        known.ok_or_else(|| error!("Symmetry is {code}, but must be 0, 1 or 2"))
    }

    /// Whether the domain is mirrored along `axis`.
    #[inline]
    pub fn covers(self, axis: usize) -> bool {
        self == Self::Octant || (self == Self::Equatorial && axis == 2)
    }
}

/// A block with uniform, increasing coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Its extents, each at least 2.
    pub shape: Shape,
    /// The coordinates of its first point.
    pub origin: [f64; 3],
    /// The distance between its points.
    pub spacing: [f64; 3],
    /// The mirrors of the domain that it belongs to.
    pub symmetry: Symmetry,
}

impl Grid {
    /// Takes the origin and the spacing from the first two coordinates of each axis.
    #[inline]
    pub fn new(shape: Shape, axes: [&[f64]; 3], symmetry: Symmetry) -> Result<Self> {
        let mut grid = Self { shape, origin: [0.0; 3], spacing: [0.0; 3], symmetry };
        for (axis, name) in ["X", "Y", "Z"].into_iter().enumerate() {
            let &[first, second, ..] = axes[axis] else {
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
            (grid.origin[axis], grid.spacing[axis]) = (first, spacing);
        }
        Ok(grid)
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
        self.symmetry.covers(axis) && self.origin[axis].abs() < self.spacing[axis]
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
        let on_mirror =
            |axis: usize| self.symmetry.covers(axis) && bounds[axis].abs() < 0.5 * self.spacing[axis];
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

    /// The x indices of the points of row `(j, k)` that lie on one of them.
    #[inline]
    pub fn in_row(&self, shape: Shape, j: usize, k: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        self.within(shape, [0, j, k], shape.extents()[0])
    }
}
