//! The choices that AMSS-NCKU makes at compile time.

use std::ops::RangeInclusive;

/// The ghost widths that have stencils. A width of w gives the order 2w − 2.
pub const GHOST_WIDTHS: RangeInclusive<usize> = 2..=MAX_GHOST_WIDTH;

/// The largest of [`GHOST_WIDTHS`].
pub const MAX_GHOST_WIDTH: usize = 5;

/// The numbers of the shift conditions.
pub const GAUGES: RangeInclusive<usize> = 0..=7;

/// Where the points of a grid lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Centring {
    /// At cell centres: a mirror plane lies half a cell below the first point.
    Cell,
    /// At cell corners: a mirror plane passes through the first point.
    Vertex,
}

impl Centring {
    /// The index of the point whose mirror image lies `depth` points below index 0.
    pub const fn image(self, depth: usize) -> usize {
        match self {
            Self::Cell => depth - 1,
            Self::Vertex => depth,
        }
    }

    /// How many mirror images an axis of `extent` points has.
    pub const fn images(self, extent: usize) -> usize {
        extent - self.image(1)
    }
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

impl Default for Scheme {
    fn default() -> Self {
        Self { ghost_width: 3, gauge: 0, centring: Centring::Cell }
    }
}
