//! The nodes from which fields are interpolated to a point.

use std::ops::Range;

use gridgraft_kernels::interpolation::{MAX_NODES, Window};
use gridgraft_kernels::scheme::Centring;
use gridgraft_runtime::{Result, ensure};

use super::{Geometry, Shape};

/// The nodes on an axis at the default order, for which the loops are unrolled.
pub(crate) const USUAL_NODES: usize = 6;

/// The nodes and weights of one point in a block, which serve every field on that block.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub(crate) shape: Shape,
    pub(crate) centring: Centring,
    pub(crate) windows: [Window; 3],
}

impl Point {
    /// The point at the coordinates `at`, with `nodes` nodes an axis, by the rule of [`Window::around`].
    #[inline(always)]
    pub fn new(geometry: &Geometry, centring: Centring, at: [f64; 3], nodes: usize) -> Result<Self> {
        ensure!((1..=MAX_NODES).contains(&nodes), "the order is {nodes}, but must be from 1 to {MAX_NODES}");
        let point = match nodes {
            USUAL_NODES => Self::around(geometry, centring, at, USUAL_NODES),
            _ => Self::around(geometry, centring, at, nodes),
        };
        let mirrored = [geometry.mirrored(0), geometry.mirrored(1), geometry.mirrored(2)];
        point.check(mirrored).map_err(|error| error.about(format_args!("the order is {nodes}")))?;
        Ok(point)
    }

    #[inline(always)]
    fn around(geometry: &Geometry, centring: Centring, at: [f64; 3], nodes: usize) -> Self {
        let mut windows = [Window { first: 0, nodes, weights: [0.0; MAX_NODES] }; 3];
        for axis in 0..3 {
            let position = (at[axis] - geometry.origin[axis]) / geometry.spacing[axis];
            let mirror = geometry.mirrored(axis).then_some(centring);
            windows[axis] = Window::around(position, nodes, geometry.shape.extents()[axis], mirror);
        }
        Self { shape: geometry.shape, centring, windows }
    }

    /// The point `at` in a table whose `axes` are uneven, by the rule of [`Window::among`]. A short axis gives all its nodes.
    #[inline(always)]
    pub fn among(shape: Shape, axes: [&[f64]; 3], at: [f64; 3], nodes: usize) -> Result<Self> {
        let mut windows = [Window { first: 0, nodes, weights: [0.0; MAX_NODES] }; 3];
        for axis in 0..3 {
            windows[axis] = match nodes.min(axes[axis].len()) {
                USUAL_NODES => Window::among(axes[axis], USUAL_NODES, at[axis]),
                nodes => Window::among(axes[axis], nodes, at[axis]),
            };
        }
        Self::with_windows(shape, Centring::Vertex, [false; 3], windows)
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

    /// This point in the part of its block that has this corner and this shape.
    pub fn crop(mut self, corner: [usize; 3], shape: Shape) -> Result<Self> {
        self.windows.iter_mut().zip(corner).for_each(|(window, start)| window.first -= start as isize);
        Self::with_windows(shape, self.centring, corner.map(|start| start == 0), self.windows)
    }

    /// The stored points along `axis` that it reads.
    pub fn reach(&self, axis: usize) -> Range<usize> {
        self.centring.stored(&self.windows[axis].indices())
    }
}

/// Refuses nodes that are neither points of the axis nor their mirror images.
#[inline]
fn check_nodes(nodes: Range<isize>, shape: Shape, axis: usize, mirror: Option<Centring>) -> Result {
    let extent = shape.extents()[axis];
    let lowest = -(mirror.map_or(0, |centring| centring.images(extent)) as isize);
    ensure!(
        lowest <= nodes.start && nodes.end <= extent as isize,
        "along {} it needs the points {} to {} of a {shape} source, counted from 1",
        ["x", "y", "z"][axis],
        nodes.start + 1,
        nodes.end
    );
    Ok(())
}
