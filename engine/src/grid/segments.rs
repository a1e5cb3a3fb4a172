//! Boxes of points that move between a block and a buffer.

use std::ffi::c_int;

use gridgraft_kernels::interpolation::Transfer;
use gridgraft_kernels::scheme::Scheme;
use gridgraft_runtime::{Result, ensure};

use super::{MAX_POINTS, Shape};

/// How the points of a segment are made from those of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    /// They are the block's own.
    Copy,
    /// They belong to the next level, with cell centring. A segment starts at a fine index of [`Transfer`].
    Between(Transfer, Scheme),
}

/// A box of points that a block can supply. A buffer holds its fields one after another, x fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    first: [isize; 3],
    size: [usize; 3],
    /// Where its first field starts in the buffer, in doubles.
    pub offset: usize,
}

impl Segment {
    /// Checks that the box reads only the block, or for interpolation its mirror images too.
    pub fn new(shape: Shape, sampling: Sampling, first: [isize; 3], size: [c_int; 3]) -> Result<Self> {
        ensure!(size.iter().all(|&n| n > 0), "the region's size is {size:?}, but must be positive");
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let (extent, first) = (shape.extents()[axis] as isize, first[axis]);
            let (needed, lowest) = match sampling {
                Sampling::Copy => (first..first + size[axis] as isize, 0),
                Sampling::Between(transfer, Scheme { ghost_width, centring, .. }) => {
                    (transfer.nodes(ghost_width, centring, first, size[axis] as usize), -extent)
                }
            };
            ensure!(
                needed.start >= lowest && needed.end <= extent,
                "the region of size {size:?} needs indices {} to {} along {name}, but ex is {shape}",
                needed.start,
                needed.end - 1
            );
        }
        let segment = Self { first, size: size.map(|n| n as usize), offset: 0 };
        ensure!(
            segment.points() <= MAX_POINTS,
            "the region's size is {size:?}, but it can have at most {MAX_POINTS} points"
        );
        Ok(segment)
    }

    /// Every point of a block.
    pub fn whole(shape: Shape) -> Self {
        Self { first: [0; 3], size: shape.extents(), offset: 0 }
    }

    /// Where it starts, in the terms of its [`Sampling`].
    pub fn first(&self) -> [isize; 3] {
        self.first
    }

    /// The number of points along each axis.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// The number of points.
    pub fn points(&self) -> usize {
        self.size.iter().product()
    }

    /// Where the block stores the start of each row, for [`Sampling::Copy`].
    #[inline]
    pub fn rows(&self, shape: Shape) -> impl Iterator<Item = usize> + use<> {
        let (corner, [_, ny, nz]) = (shape.index(self.first.map(|n| n as usize)), self.size);
        let [_, row, layer] = shape.strides();
        (0..nz).flat_map(move |k| (0..ny).map(move |j| corner + j * row + k * layer))
    }
}

/// The size of one field's values over a box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Norm {
    /// The sum of their squares.
    pub squares: f64,
    /// The largest absolute value, or NaN if any is NaN.
    pub largest: f64,
}

impl Norm {
    /// The norm of two sets of values together.
    #[inline]
    pub fn join(self, other: Self) -> Self {
        let ours = self.largest > other.largest || self.largest.is_nan();
        Self {
            squares: self.squares + other.squares,
            largest: if ours { self.largest } else { other.largest },
        }
    }
}
