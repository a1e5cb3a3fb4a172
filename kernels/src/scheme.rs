//! The choices that a host makes at compile time.

use std::ops::{Range, RangeInclusive};

/// The ghost widths that have stencils. A width of w gives the order 2w − 2.
pub const GHOST_WIDTHS: RangeInclusive<usize> = 2..=MAX_GHOST_WIDTH;

/// The largest of [`GHOST_WIDTHS`].
pub const MAX_GHOST_WIDTH: usize = 5;

/// The numbers of the shift conditions.
pub const GAUGES: RangeInclusive<usize> = 0..=7;

/// The tetrads that Ψ₄ can be measured in.
pub const TETRADS: RangeInclusive<usize> = 0..=2;

/// The host's choices of scalar field.
pub const SCALAR_CHOICES: RangeInclusive<usize> = 1..=5;

/// Where the points of a grid lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Centring {
    /// At cell centres: a mirror plane lies half a cell below the first point.
    Cell,
    /// At cell corners: a mirror plane passes through the first point.
    Vertex,
}

impl Centring {
    /// Its name, as in a setting.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cell => "cell",
            Self::Vertex => "vertex",
        }
    }

    /// The index of the point whose mirror image lies `depth` points below index 0.
    pub const fn image(self, depth: usize) -> usize {
        match self {
            Self::Cell => depth - 1,
            Self::Vertex => depth,
        }
    }

    /// Where a node is stored, and its factor: `sign` for a mirror image, and else 1.
    #[inline(always)]
    pub fn locate(self, node: isize, sign: f64) -> (usize, f64) {
        if node < 0 { (self.image(node.unsigned_abs()), sign) } else { (node as usize, 1.0) }
    }

    /// The stored points that `nodes` stand for. Those below 0 are mirror images.
    #[inline(always)]
    pub fn stored(self, nodes: &Range<isize>) -> Range<usize> {
        let (first, last) = (self.locate(nodes.start, 1.0).0, self.locate(nodes.end - 1, 1.0).0);
        let lowest = if nodes.contains(&0) { 0 } else { first.min(last) };
        lowest..first.max(last) + 1
    }

    /// How many mirror images an axis of `extent` points has.
    pub const fn images(self, extent: usize) -> usize {
        extent - self.image(1)
    }
}

/// How a grid is differenced and interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Discretisation {
    /// One of [`GHOST_WIDTHS`].
    pub ghost_width: usize,
    /// Where the points lie.
    pub centring: Centring,
}

/// One combination of order, gauge and centring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scheme {
    /// One of [`GHOST_WIDTHS`].
    pub ghost_width: usize,
    /// One of [`GAUGES`].
    pub gauge: usize,
    /// Where the points lie.
    pub centring: Centring,
}

impl Scheme {
    /// All of it that a back end needs.
    pub const fn discretisation(self) -> Discretisation {
        Discretisation { ghost_width: self.ghost_width, centring: self.centring }
    }
}

impl Default for Scheme {
    fn default() -> Self {
        Self { ghost_width: 3, gauge: 0, centring: Centring::Cell }
    }
}
