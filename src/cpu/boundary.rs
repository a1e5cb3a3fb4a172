//! The radiative outer boundary on the CPU.

use std::array;
use std::sync::LazyLock;

use gridgraft_kernels::scheme::Centring;
use gridgraft_simd::printed::pointwise::{outflow, radiate};
use gridgraft_simd::{F64, Isa, Scalar, dispatch};

use crate::grid::{Faces, Grid};

/// A field that leaves the domain as a spherical wave.
#[derive(Clone, Copy)]
pub struct Wave<'a> {
    /// Its values.
    pub field: &'a [f64],
    /// Its speed.
    pub speed: f64,
    /// Its signs under the mirrors.
    pub parity: [f64; 3],
}

/// The faces of a block that waves leave through.
#[derive(Clone, Copy)]
pub struct Boundary<'a> {
    /// The block.
    pub grid: &'a Grid,
    /// Where the mirrors lie.
    pub centring: Centring,
    /// The faces.
    pub faces: Faces,
}

impl Boundary<'_> {
    /// Calls `set(wave, point, rate)` for each of `waves` at each boundary point among the `len` from
    /// `start` on, along x. A point at the origin has no outward direction, and is left out.
    #[inline]
    pub fn rates(
        &self,
        isa: Isa,
        waves: &[Wave],
        start: [usize; 3],
        len: usize,
        mut set: impl FnMut(usize, usize, f64),
    ) {
        let points = self.faces.within(self.grid.shape, start, len);
        if waves.is_empty() || points.clone().next().is_none() {
            return;
        }
        let first = self.grid.shape.index(start);
        // One point at a time, but with the instruction set's own fused multiply-add.
        dispatch!(isa, |_simd| {
            // All waves that go one way share their stencils.
            for outwards in [true, false] {
                let chosen = || waves.iter().enumerate().filter(|(_, wave)| (wave.speed >= 0.0) == outwards);
                if chosen().next().is_none() {
                    continue;
                }
                let [y, z] = [self.difference(1, start[1], outwards), self.difference(2, start[2], outwards)];
                for i in points.clone() {
                    let x = self.difference(0, start[0] + i, outwards);
                    if x.coordinate != 0.0 || y.coordinate != 0.0 || z.coordinate != 0.0 {
                        for (n, wave) in chosen() {
                            set(n, i, wave.rate(first + i, [&x, &y, &z]));
                        }
                    }
                }
            }
        });
    }

    #[inline(always)]
    fn difference(&self, axis: usize, index: usize, outwards: bool) -> Difference {
        let Self { grid, centring, .. } = self;
        let coordinate = grid.coordinate(axis, index);
        // A mirror gives room for one image only.
        let (below, above) =
            (index + usize::from(grid.mirrored(axis)), grid.shape.extents()[axis] - 1 - index);
        let mut taps =
            STENCILS[usize::from((coordinate > 0.0) == outwards)][below.min(REACH)][above.min(REACH)];
        let starts_with_image = taps[0].0 < -(index as isize);
        if starts_with_image {
            taps[0].0 = centring.image(1) as isize - index as isize;
        }
        let (stride, scale) = (grid.shape.strides()[axis] as isize, grid.spacing[axis].recip());
        for (offset, weight) in &mut taps {
            (*offset, *weight) = (*offset * stride, *weight * scale);
        }
        Difference { coordinate, taps, starts_with_image }
    }
}

/// The offset and the weight of each point of a stencil. Those that are not used are zero.
type Taps = [(isize, f64); 3];

/// The furthest that a stencil reaches.
const REACH: usize = 2;

/// The stencils, by whether the wave goes up the axis, the room below and the room above.
static STENCILS: LazyLock<[[[Taps; REACH + 1]; REACH + 1]; 2]> = LazyLock::new(|| {
    let taps = |flow: f64, below: usize, above: usize| {
        let weights = outflow(Scalar, number(flow), number(below as f64), number(above as f64));
        let mut used =
            (-(REACH as isize)..).zip(weights.map(F64::first)).filter(|&(_, weight)| weight != 0.0);
        array::from_fn(|_| used.next().unwrap_or_default())
    };
    [-1.0, 1.0].map(|flow| array::from_fn(|below| array::from_fn(|above| taps(flow, below, above))))
});

/// The one-sided derivative along an axis, at one index.
struct Difference {
    coordinate: f64,
    /// The offsets are within a field.
    taps: Taps,
    starts_with_image: bool,
}

#[inline(always)]
fn number(value: f64) -> F64<Scalar> {
    F64::splat(Scalar, value)
}

impl Wave<'_> {
    #[inline(always)]
    fn rate(&self, at: usize, differences: [&Difference; 3]) -> f64 {
        let [mut x, mut df] = [[number(0.0); 3]; 2];
        for axis in 0..3 {
            let Difference { coordinate, taps, starts_with_image } = *differences[axis];
            let term = |n: usize| taps[n].1 * self.field[at.wrapping_add_signed(taps[n].0)];
            let sign = if starts_with_image { self.parity[axis] } else { 1.0 };
            (x[axis], df[axis]) = (number(coordinate), number(sign * term(0) + term(1) + term(2)));
        }
        radiate(Scalar, number(self.speed), x, number(self.field[at]), df)[0].first()
    }
}
