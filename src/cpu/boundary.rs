//! The radiative outer boundary on the CPU.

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
        // One point at a time, but with the instruction set's own fused multiply-add.
        dispatch!(isa, |_simd| {
            for i in self.faces.within(self.grid.shape, start, len) {
                let point = [start[0] + i, start[1], start[2]];
                let mut probe = Probe::new(self, point, 1.0);
                for (n, wave) in waves.iter().enumerate() {
                    if wave.speed * probe.direction < 0.0 {
                        probe = Probe::new(self, point, -probe.direction);
                    }
                    if probe.position != [0.0; 3] {
                        set(n, i, probe.rate(wave));
                    }
                }
            }
        });
    }
}

/// The one-sided differences at a point, which all waves that go one way share.
struct Probe {
    /// 1 for waves that go outwards, and −1 for those that go inwards.
    direction: f64,
    position: [f64; 3],
    index: usize,
    taps: [[Tap; 3]; 3],
}

#[derive(Clone, Copy)]
struct Tap {
    index: usize,
    weight: f64,
    is_image: bool,
}

#[inline(always)]
fn number(value: f64) -> F64<Scalar> {
    F64::splat(Scalar, value)
}

impl Probe {
    #[inline(always)]
    fn new(&Boundary { grid, centring, .. }: &Boundary, point: [usize; 3], direction: f64) -> Self {
        let index = grid.shape.index(point);
        let mut probe = Self {
            direction,
            position: [0.0; 3],
            index,
            taps: [[Tap { index, weight: 0.0, is_image: false }; 3]; 3],
        };
        for axis in 0..3 {
            let (at, stride) = (point[axis], grid.shape.strides()[axis]);
            probe.position[axis] = grid.coordinate(axis, at);
            // A mirror gives room for one image only.
            let (below, above) = (at + usize::from(grid.mirrored(axis)), grid.shape.extents()[axis] - 1 - at);
            let weights = outflow(
                Scalar,
                number(direction * probe.position[axis]),
                number(below as f64),
                number(above as f64),
            );
            let used = weights.into_iter().map(F64::first).enumerate().filter(|&(_, weight)| weight != 0.0);
            for (tap, (n, weight)) in probe.taps[axis].iter_mut().zip(used) {
                let source = (at + n).checked_sub(2);
                let index = index - at * stride + source.unwrap_or(centring.image(1)) * stride;
                *tap = Tap { index, weight: weight * grid.spacing[axis].recip(), is_image: source.is_none() };
            }
        }
        probe
    }

    #[inline(always)]
    fn rate(&self, &Wave { field, speed, parity }: &Wave) -> f64 {
        let [mut x, mut df] = [[number(0.0); 3]; 2];
        for axis in 0..3 {
            x[axis] = number(self.position[axis]);
            for tap in self.taps[axis] {
                let weight = if tap.is_image { parity[axis] * tap.weight } else { tap.weight };
                df[axis] = number(weight).mul_add(number(field[tap.index]), df[axis]);
            }
        }
        radiate(Scalar, number(speed), x, number(field[self.index]), df)[0].first()
    }
}
