//! The radiative outer boundary on the CPU.

use std::array;
use std::sync::LazyLock;

use gridgraft_kernels::scheme::Centring;
use gridgraft_simd::bssn::RUN;
use gridgraft_simd::printed::pointwise::{outflow, radiate};
use gridgraft_simd::{F64, Isa, Scalar, Simd, dispatch};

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
    grid: &'a Grid,
    centring: Centring,
    faces: Faces,
    /// The reciprocal of the spacing.
    scale: [f64; 3],
    /// The room below the first point. A mirror gives room for one image only.
    images: [usize; 3],
}

impl<'a> Boundary<'a> {
    /// These faces of `grid`.
    pub fn new(grid: &'a Grid, centring: Centring, faces: Faces) -> Self {
        let images = array::from_fn(|axis| grid.mirrored(axis).into());
        Self { grid, centring, faces, scale: grid.spacing.map(f64::recip), images }
    }

    /// Replaces the rates of one wave on the whole boundary.
    pub fn radiate(&self, isa: Isa, wave: Wave, rates: &mut [f64]) {
        let [nx, ny, _] = self.grid.shape.extents();
        for (k, plane) in rates.chunks_exact_mut(nx * ny).enumerate() {
            for (j, row) in plane.chunks_exact_mut(nx).enumerate() {
                self.rates(isa, &[wave], [0, j, k], nx, |_, i, rate| row[i] = rate);
            }
        }
    }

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
        if waves.is_empty() || self.faces.within(self.grid.shape, start, len).next().is_none() {
            return;
        }
        let whole_row = (1..3).any(|axis| self.faces.has_layer(self.grid.shape, axis, start[axis]));
        // All waves that go one way share their stencils.
        for outwards in
            [true, false].into_iter().filter(|&way| waves.iter().any(|wave| wave.goes_outwards() == way))
        {
            dispatch!(isa, |simd| {
                let across = [self.difference(1, start[1], outwards), self.difference(2, start[2], outwards)];
                let row = Row { boundary: self, waves, start, outwards, across };
                if whole_row {
                    row.set_all(simd, len, &mut set);
                } else {
                    for i in [0, len - 1]
                        .into_iter()
                        .filter(|&i| self.faces.has_layer(self.grid.shape, 0, start[0] + i))
                    {
                        row.set(Scalar, i, &mut set);
                    }
                }
            });
        }
    }

    #[inline(always)]
    fn difference(&self, axis: usize, index: usize, outwards: bool) -> Difference {
        let Self { grid, centring, .. } = self;
        let coordinate = grid.coordinate(axis, index);
        let (below, above) = (index + self.images[axis], grid.shape.extents()[axis] - 1 - index);
        let mut taps =
            STENCILS[usize::from((coordinate > 0.0) == outwards)][below.min(REACH)][above.min(REACH)];
        let starts_with_image = taps[0].0 < -(index as isize);
        if starts_with_image {
            taps[0].0 = centring.image(1) as isize - index as isize;
        }
        let (stride, scale) = (grid.shape.strides()[axis] as isize, self.scale[axis]);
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
    fn goes_outwards(&self) -> bool {
        self.speed >= 0.0
    }
}

/// A row of points, for the waves that go one way.
struct Row<'a> {
    boundary: &'a Boundary<'a>,
    waves: &'a [Wave<'a>],
    start: [usize; 3],
    outwards: bool,
    across: [Difference; 2],
}

impl Row<'_> {
    #[inline(always)]
    fn set_all<S: Simd>(&self, simd: S, len: usize, set: &mut impl FnMut(usize, usize, f64)) {
        let (grid, lanes, mut i) = (self.boundary.grid, F64::<S>::LANES, 0);
        while i < len {
            // The points of a vector must share their stencil.
            let (first, last) = (self.start[0] + i, self.start[0] + i + lanes - 1);
            let roomy = first >= REACH && last + REACH < grid.shape.extents()[0] && i + lanes <= len;
            if roomy && grid.coordinate(0, first) * grid.coordinate(0, last) > 0.0 {
                self.set(simd, i, set);
                i += lanes;
            } else {
                self.set(Scalar, i, set);
                i += 1;
            }
        }
    }

    /// Sets the rates of one vector of points, from `i` on.
    #[inline(always)]
    fn set<S: Simd>(&self, simd: S, i: usize, set: &mut impl FnMut(usize, usize, f64)) {
        let (grid, first) = (self.boundary.grid, self.start[0] + i);
        let along = self.boundary.difference(0, first, self.outwards);
        let differences = [&along, &self.across[0], &self.across[1]];
        if differences.iter().all(|difference| difference.coordinate == 0.0) {
            return;
        }
        let (at, mut along_x) = (grid.shape.index(self.start) + i, [0.0; RUN]);
        for lane in 0..F64::<S>::LANES {
            along_x[lane] = grid.coordinate(0, first + lane);
        }
        let x = [
            F64::load(simd, &along_x),
            F64::splat(simd, differences[1].coordinate),
            F64::splat(simd, differences[2].coordinate),
        ];
        for (n, wave) in
            self.waves.iter().enumerate().filter(|(_, wave)| wave.goes_outwards() == self.outwards)
        {
            let mut df = [F64::splat(simd, 0.0); 3];
            for axis in 0..3 {
                for (tap, (offset, weight)) in differences[axis].taps.into_iter().enumerate() {
                    let sign =
                        if tap == 0 && differences[axis].starts_with_image { wave.parity[axis] } else { 1.0 };
                    let values = F64::load(simd, &wave.field[at.wrapping_add_signed(offset)..]);
                    df[axis] = F64::splat(simd, sign * weight).mul_add(values, df[axis]);
                }
            }
            let [rates] =
                radiate(simd, F64::splat(simd, wave.speed), x, F64::load(simd, &wave.field[at..]), df);
            rates.lanes().iter().enumerate().for_each(|(lane, &rate)| set(n, i + lane, rate));
        }
    }
}
