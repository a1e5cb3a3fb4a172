//! Lagrange interpolation between grids, to points and between time levels.
//!
//! Indices start at 0. A negative one stands for a mirror image: see [`Centring::image`].

use std::ops::Range;

use crate::scheme::{Centring, MAX_GHOST_WIDTH};

/// The most nodes along one axis.
pub const MAX_NODES: usize = 16;

/// The weights of `N` time levels, newest first, at `fraction` of the way through the last step.
pub const fn between_levels<const N: usize>(fraction: f64) -> [f64; N] {
    evenly_spaced(N, 1.0 - fraction)
}

/// The weights at `x` of nodes at these positions, and then zeros.
#[inline(always)]
pub fn lagrange(nodes: &[f64], x: f64) -> [f64; MAX_NODES] {
    let mut weights = distances::<MAX_NODES>(nodes, x);
    for (n, &node) in nodes.iter().enumerate() {
        let below: f64 = nodes[..n].iter().map(|other| node - other).product();
        let above: f64 = nodes[n + 1..].iter().rev().map(|other| other - node).product();
        weights[n] /= below * above;
    }
    weights
}

/// The weights at a position of the nodes 0, 1, …, `count` − 1, whose denominators are known.
///
/// Each takes one division, so a weight that a double can hold comes out exact.
#[inline(always)]
const fn evenly_spaced<const N: usize>(count: usize, x: f64) -> [f64; N] {
    const NODES: [f64; MAX_NODES] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
    let (mut weights, mut n) = (distances(NODES.split_at(count).0, x), 0);
    while n < count {
        weights[n] /= FACTORIALS[n] * FACTORIALS[count - 1 - n];
        n += 1;
    }
    weights
}

/// For each node, the product of the signed distances from `x` to the others.
#[inline(always)]
const fn distances<const N: usize>(nodes: &[f64], x: f64) -> [f64; N] {
    let (mut products, mut n, mut below, mut above) = ([0.0; N], 0, 1.0, 1.0);
    while n < nodes.len() {
        products[n] = below;
        below *= x - nodes[n];
        n += 1;
    }
    while n > 0 {
        n -= 1;
        products[n] *= above;
        above *= nodes[n] - x;
    }
    products
}

const FACTORIALS: [f64; MAX_NODES] = {
    let (mut factorials, mut n) = ([1.0; MAX_NODES], 1);
    while n < MAX_NODES {
        factorials[n] = factorials[n - 1] * n as f64;
        n += 1;
    }
    factorials
};

/// By ghost width w, the weights of 2w nodes at 0, ¼, ½ and ¾ of the way between the middle two.
static QUARTERS: [[[f64; MAX_NODES]; 4]; MAX_GHOST_WIDTH + 1] = {
    let (mut table, mut entry) = ([[[0.0; MAX_NODES]; 4]; MAX_GHOST_WIDTH + 1], 4);
    while entry < 4 * table.len() {
        let (width, quarter) = (entry / 4, entry % 4);
        table[width][quarter] = evenly_spaced(2 * width, (width - 1) as f64 + 0.25 * quarter as f64);
        entry += 1;
    }
    table
};

/// Consecutive source points along one axis, with their weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stencil {
    /// The index of the first.
    pub first: isize,
    /// One for each point: 2w of them, or a single 1 for a target that lies on a source point.
    pub weights: &'static [f64],
}

impl Stencil {
    /// The indices of the points.
    #[inline]
    pub fn nodes(self) -> Range<isize> {
        self.first..self.first + self.weights.len() as isize
    }
}

/// Interpolation between two grids whose spacings differ by a factor of two.
///
/// A target is named by a fine index. Coarse cell c holds the fine cells 2c and 2c + 1, and coarse
/// vertex c is fine vertex 2c. The source's own first point has the index 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transfer {
    /// From fine to coarse. A coarse target is named by the first fine point that it holds.
    Restrict,
    /// From coarse to fine.
    Prolong,
}

impl Transfer {
    /// How far the fine index moves from one target to the next.
    #[inline]
    pub const fn step(self) -> usize {
        match self {
            Self::Restrict => 2,
            Self::Prolong => 1,
        }
    }

    /// The source points of the target at the index `fine`: the `ghost_width` nearest on each side.
    #[inline]
    pub fn stencil(self, ghost_width: usize, centring: Centring, fine: isize) -> Stencil {
        // Where the target lies, in quarters of the source's spacing.
        let quarters = match (self, centring) {
            (Self::Restrict, Centring::Cell) => 4 * fine + 2,
            (Self::Restrict, Centring::Vertex) => 4 * fine,
            (Self::Prolong, Centring::Cell) => 2 * fine - 1,
            (Self::Prolong, Centring::Vertex) => 2 * fine,
        };
        match (quarters.div_euclid(4), quarters.rem_euclid(4) as usize) {
            (node, 0) => Stencil { first: node, weights: &[1.0] },
            (below, quarter) => Stencil {
                first: below + 1 - ghost_width as isize,
                weights: &QUARTERS[ghost_width][quarter][..2 * ghost_width],
            },
        }
    }

    /// The source points that `count` targets read, from the one at `fine` on. `count` is at least 1.
    #[inline]
    pub fn nodes(self, ghost_width: usize, centring: Centring, fine: isize, count: usize) -> Range<isize> {
        let of = |target: usize| self.stencil(ghost_width, centring, fine + (target * self.step()) as isize);
        // An end that lies on a source point reaches less far than its neighbour.
        let ends = [0, 1.min(count - 1), count.saturating_sub(2), count - 1];
        of(ends[0]).first.min(of(ends[1]).first)..of(ends[2]).nodes().end.max(of(ends[3]).nodes().end)
    }
}

/// The nodes along one axis from which a field is interpolated to a point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// The index of the first.
    pub first: isize,
    /// How many there are, from 1 to [`MAX_NODES`].
    pub nodes: usize,
    /// The weight of each, and then zeros.
    pub weights: [f64; MAX_NODES],
}

impl Window {
    /// The window that starts at `first`, for a point `position` spacings above index 0.
    #[inline(always)]
    pub fn at(first: isize, nodes: usize, position: f64) -> Self {
        Self { first, nodes, weights: evenly_spaced(nodes, position - first as f64) }
    }

    /// The window around `x` on an axis whose points lie at these rising positions. It moves inwards at the ends.
    ///
    /// There are at least `nodes` positions.
    #[inline(always)]
    pub fn among(positions: &[f64], nodes: usize, x: f64) -> Self {
        let below = positions.partition_point(|&position| position <= x);
        let first = below.saturating_sub(nodes / 2).min(positions.len() - nodes);
        Self { first: first as isize, nodes, weights: lagrange(&positions[first..first + nodes], x) }
    }

    /// The indices of the nodes.
    #[inline]
    pub fn indices(&self) -> Range<isize> {
        self.first..self.first + self.nodes as isize
    }

    /// The window of AMSS-NCKU's `global_interp`, for a point `position` spacings above index 0 of
    /// an axis of `extent` points. `mirror` is the centring, if the axis starts at a mirror.
    ///
    /// It ends inside the axis. On an axis with too few points, it starts below what there is.
    #[inline(always)]
    pub fn around(position: f64, nodes: usize, extent: usize, mirror: Option<Centring>) -> Self {
        let half = (nodes / 2) as isize;
        let centred = (position + 0.4) as i32 as isize + 1 - half;
        let lowest = mirror.map_or(0, |centring| centring.image(1) as isize - half);
        Self::at(centred.max(lowest).min(extent as isize - nodes as isize), nodes, position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_are_the_published_fractions() {
        let scaled = |stencil: Stencil, by: f64| stencil.weights.iter().map(|w| w * by).collect::<Vec<_>>();
        let midway = Transfer::Restrict.stencil(3, Centring::Cell, 4);
        assert_eq!((midway.first, scaled(midway, 256.0)), (2, vec![3.0, -25.0, 150.0, 150.0, -25.0, 3.0]));
        let quarter = Transfer::Prolong.stencil(3, Centring::Cell, 1);
        let expected = vec![77.0, -693.0, 6930.0, 2310.0, -495.0, 63.0];
        assert_eq!((quarter.first, scaled(quarter, 8192.0)), (-2, expected));
        assert_eq!((between_levels(0.5), between_levels(0.75)), ([0.5, 0.5], [0.75, 0.25]));
        assert_eq!(between_levels(0.5).map(|w| w * 8.0), [3.0, 6.0, -1.0]);
        assert_eq!(between_levels(0.25).map(|w| w * 32.0), [5.0, 30.0, -3.0]);
        assert_eq!(between_levels(0.75).map(|w| w * 32.0), [21.0, 14.0, -3.0]);
    }

    #[test]
    fn nodes_in_any_order_and_at_any_distance_reproduce_a_cubic() {
        let (nodes, cubic) = ([-1.0, -2.0, 0.5, 2.5], |x: f64| x * x * x - 2.0 * x + 3.0);
        let value: f64 = nodes.iter().zip(lagrange(&nodes, 0.25)).map(|(&x, weight)| weight * cubic(x)).sum();
        assert!((value - cubic(0.25)).abs() < 1e-14, "{value}");
    }

    #[test]
    fn a_window_stays_within_its_axis_and_its_mirror_images() {
        let first = |position, mirror| Window::around(position, 6, 12, mirror).first;
        assert_eq!([5.59, 5.61, 11.4, 1e300].map(|x| first(x, None)), [3, 4, 6, 6]);
        assert_eq!([-0.5, -1.5, -9.0].map(|x| first(x, Some(Centring::Cell))), [-2, -3, -3]);
        assert_eq!([first(-9.0, Some(Centring::Vertex)), first(-9.0, None)], [-2, 0]);
    }
}
